/* The schema that clients receive: no extension keywords or `nullable`, and `[]` for Lua's empty
 * lists. */
#include "schema/keywords.h"
#include "schema/node.h"

static void restore_list(cJSON *value)
{
    if (is_list(value))
        value->type = cJSON_Array;
}

static void convert_schema(struct arena *arena, cJSON *schema);

static void convert_keyword(struct arena *arena, cJSON *value, enum keyword_value_kind value_kind)
{
    switch (value_kind) {
    case KEYWORD_SCHEMA:
    case KEYWORD_ITEMS:
    case KEYWORD_ADDITIONAL_ITEMS:
    case KEYWORD_SCHEMA_LIST:
        convert_schema(arena, value);
        break;
    case KEYWORD_DEFINITIONS:
    case KEYWORD_PROPERTIES:
    case KEYWORD_PATTERN_PROPERTIES:
    case KEYWORD_DEPENDENCIES:
    case KEYWORD_DEPENDENT_SCHEMAS:
        JSON_FOR_EACH (member, value)
            convert_schema(arena, member);
        break;
    case KEYWORD_DEPENDENT_NAMES:
        JSON_FOR_EACH (names, value)
            restore_list(names);
        break;
    case KEYWORD_REQUIRED:
    case KEYWORD_ENUM:
        restore_list(value);
        break;
    default:
        break;
    }
}

static bool is_list_annotation(const cJSON *schema, const char *name)
{
    return strcmp(name, "examples") == 0 ||
           (strcmp(name, "default") == 0 && json_member_equals(schema, "type", "array"));
}

/* Rewrites OpenAPI's `nullable`, which is not JSON Schema, as a union with null. */
static void expand_nullable(struct arena *arena, cJSON *schema)
{
    bool is_nullable = json_get_boolean(schema, "nullable");
    json_remove_member(schema, "nullable");
    if (!is_nullable)
        return;
    cJSON *branch = json_new_object(arena), *null_branch = json_new_object(arena);
    for (cJSON *member = schema->child, *next; member; member = next) {
        next = member->next;
        const struct keyword *keyword = keyword_find(member->string);
        /* Move the constraints. Annotations and definitions stay where they are. */
        if (keyword && (keyword->group || keyword->value_kind == KEYWORD_TYPE ||
                        keyword->value_kind == KEYWORD_SCHEMA)) {
            json_remove(schema, member);
            json_add(branch, member->string, member);
        }
    }
    json_add_string(arena, null_branch, "type", "null");
    cJSON *branches = json_add(schema, "anyOf", json_new_array(arena));
    json_push(branches, branch);
    json_push(branches, null_branch);
}

/* Converts `schema`, or each schema in an array, in place. */
static void convert_schema(struct arena *arena, cJSON *schema)
{
    for (cJSON *member = schema->child, *next; member; member = next) {
        next = member->next;
        if (schema->type == cJSON_Array) {
            convert_schema(arena, member);
            continue;
        }
        const struct keyword *keyword = keyword_find(member->string);
        if (keyword && span_starts_with(span_from_string(keyword->name), "x-"))
            json_remove(schema, member);
        else if (is_list_annotation(schema, member->string))
            restore_list(member);
        else if (keyword)
            convert_keyword(arena, member, keyword->value_kind);
    }
    expand_nullable(arena, schema);
}

cJSON *schema_build_public(struct arena *arena, const cJSON *document)
{
    cJSON *copy = json_copy(arena, document);
    convert_schema(arena, copy);
    return copy;
}

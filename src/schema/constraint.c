/* Reads the keywords whose values contain no subschema. */
#include "base/string.h"
#include "schema/compiler.h"
#include "schema/error_message.h"
#include "schema/format.h"
#include "schema/keywords.h"
#include "json/equal.h"

const struct pattern *compiler_read_pattern(struct schema_compiler *compiler,
                                            const struct schema_location *location,
                                            const char *keyword, const char *source)
{
    struct schema *schema = compiler->schema;
    struct pattern *pattern = ARENA_NEW(compiler->arena, struct pattern, 1);
    const char *error_message = pattern_compile(pattern, &compiler->scratch, source);
    if (error_message) {
        compiler_fail(compiler, location, keyword, "%s is not a regular expression: %s",
                      string_format_excerpt(&compiler->scratch, span_from_string(source), 80),
                      error_message);
        return nullptr;
    }
    return ARENA_PUSH(compiler->arena, schema->patterns, schema->pattern_count) = pattern;
}

bool compiler_read_names(struct schema_compiler *compiler, const struct schema_location *location,
                         const char *keyword, const cJSON *list)
{
    bool all_names = is_list(list);
    JSON_FOR_EACH (name, list)
        all_names &= name->type == cJSON_String;
    return all_names || compiler_fail(compiler, location, keyword, "Expected a list of names");
}

static bool read_required(struct schema_compiler *compiler, const struct schema_location *location,
                          const cJSON *list)
{
    if (!compiler_read_names(compiler, location, "required", list))
        return false;
    location->node->required = list;
    JSON_FOR_EACH (name, list)
        sorted_index_add(&location->node->required_names, compiler->arena, name->valuestring, name);
    sorted_index_sort(&location->node->required_names);
    return true;
}

static bool read_type(struct schema_compiler *compiler, const struct schema_location *location,
                      const cJSON *value)
{
    bool is_type_list = value->type == cJSON_Array && value->child;
    location->node->types = 0;
    for (const cJSON *name = is_type_list ? value->child : value; name;
         name = is_type_list ? name->next : nullptr) {
        unsigned type = name->type == cJSON_String ? schema_find_type(name->valuestring) : 0;
        if (!type)
            return compiler_fail(
                compiler, location, "type",
                "Expected object, array, string, number, integer, boolean or null, "
                "received %s",
                schema_format_value(&compiler->scratch, name));
        location->node->types |= type;
    }
    return true;
}

static const struct enum_values *read_enum_values(struct arena *arena, const cJSON *first,
                                                  size_t count)
{
    struct enum_values *enum_values = ARENA_NEW(arena, struct enum_values, 1);
    *enum_values = (struct enum_values){.first = first, .count = count};
    for (const cJSON *enum_value = first; count--; enum_value = enum_value->next) {
        enum_values->types |= schema_get_value_type(enum_value);
        if (enum_value->type == cJSON_String)
            sorted_index_add(&enum_values->strings, arena, enum_value->valuestring, enum_value);
        else
            sorted_index_add(&enum_values->others, arena,
                             json_get_canonical_key(arena, enum_value).data, enum_value);
    }
    sorted_index_sort(&enum_values->strings);
    sorted_index_sort(&enum_values->others);
    return enum_values;
}

static bool read_number(const struct decimal **out, struct arena *arena, const cJSON *value)
{
    if (!json_is_number(value))
        return false;
    struct decimal *number = ARENA_NEW(arena, struct decimal, 1);
    *number = decimal_parse(value->valuestring);
    *out = number;
    return true;
}

static bool read_divisor(const struct decimal **out, struct arena *arena, const cJSON *value)
{
    return read_number(out, arena, value) && !(*out)->negative && (*out)->count > 0 &&
           (*out)->count <= DECIMAL_MAX_DIVISOR_DIGITS;
}

/* Saturates at SIZE_MAX. */
static bool read_count(size_t *out, const cJSON *value)
{
    if (schema_get_value_type(value) != TYPE_INTEGER)
        return false;
    struct decimal number = decimal_parse(value->valuestring);
    *out = decimal_to_size(&number);
    return !number.negative;
}

/* Stores `value` in `node`. Returns nullptr, or a description of the expected value. */
static const char *read_keyword_value(struct schema_compiler *compiler, struct schema_node *node,
                                      const struct keyword *keyword, const cJSON *value)
{
    struct arena *arena = compiler->arena;
    void *field = (char *)node + keyword->field;
    switch (keyword->value_kind) {
    case KEYWORD_ENUM:
        node->enum_values =
            read_enum_values(arena, value->child, (size_t)cJSON_GetArraySize(value));
        return is_list(value) ? nullptr : "array";
    case KEYWORD_CONST:
        node->constant = read_enum_values(arena, value, 1);
        return nullptr;
    case KEYWORD_NUMBER:
        return read_number(field, arena, value) ? nullptr : "number";
    case KEYWORD_DIVISOR:
        return read_divisor(field, arena, value) ? nullptr
                                                 : "a number above 0, of 19 digits at most";
    case KEYWORD_COUNT:
        return read_count(field, value) ? nullptr : "an integer of 0 or more";
    case KEYWORD_BOOLEAN:
        *(bool *)field = cJSON_IsTrue(value);
        return cJSON_IsBool(value) ? nullptr : "boolean";
    case KEYWORD_VALUE:
        *(const cJSON **)field = value;
        return nullptr;
    case KEYWORD_ID_KIND:
        node->id_kind = json_string_equals(value, "a UUID")       ? SCHEMA_ID_UUID
                        : json_string_equals(value, "an address") ? SCHEMA_ID_ADDRESS
                                                                  : SCHEMA_ID_NONE;
        break;
    case KEYWORD_STRING:
        *(const char **)field = value->valuestring;
        return value->type == cJSON_String && *value->valuestring ? nullptr : "a non-empty string";
    case KEYWORD_REFERENCE:
        compiler->has_references |= strcmp(keyword->name, "$ref") == 0;
        break;
    default:
        break;
    }
    return value->type == cJSON_String ? nullptr : "string";
}

bool compiler_read_constraint(struct schema_compiler *compiler,
                              const struct schema_location *location, const struct keyword *keyword,
                              const cJSON *value)
{
    if (keyword->value_kind == KEYWORD_TYPE)
        return read_type(compiler, location, value);
    if (keyword->value_kind == KEYWORD_REQUIRED)
        return read_required(compiler, location, value);
    if (keyword->value_kind == KEYWORD_UNSUPPORTED)
        return COMPILER_FAIL_UNSUPPORTED(compiler, location, keyword->name,
                                         "This keyword is not supported");
    const char *expected = read_keyword_value(compiler, location->node, keyword, value);
    if (expected)
        return compiler_fail(compiler, location, keyword->name, "Expected %s, received %s",
                             expected, schema_format_value(&compiler->scratch, value));
    /* 2020-12 defines `format` as an annotation. */
    if (keyword->value_kind == KEYWORD_FORMAT && location->is_draft7)
        location->node->format = schema_format_find(value->valuestring);
    if (keyword->value_kind == KEYWORD_PATTERN)
        location->node->pattern =
            compiler_read_pattern(compiler, location, keyword->name, value->valuestring);
    return !compiler->error;
}

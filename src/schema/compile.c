/* The first pass: a node for each subschema. */
#include "base/string.h"
#include "schema/compiler.h"
#include "schema/error_message.h"
#include "schema/keywords.h"
#include "json/path.h"

enum { MAX_NODES = 100000 };

static const struct schema_node UNCONSTRAINED_NODE = {
    .types = TYPE_ANY,
    .max_length = SIZE_MAX,
    .max_properties = SIZE_MAX,
    .max_items = SIZE_MAX,
    .min_contains = 1,
    .max_contains = SIZE_MAX,
};

bool compiler_fail(struct schema_compiler *compiler, const struct schema_location *location,
                   const char *keyword, const char *format, ...)
{
    const cJSON *member = keyword ? json_get(location->json, keyword) : nullptr;
    const char *path = json_path_find(compiler->arena, compiler->locations[0]->json,
                                      member ? member : location->json);
    va_list args;
    va_start(args, format);
    compiler->error = arena_format(compiler->arena, "%s%s%s", path, *path ? ": " : "",
                                   arena_vformat(&compiler->scratch, format, args));
    va_end(args);
    return false;
}

static struct schema_node *read_node(struct schema_compiler *compiler,
                                     const struct schema_location *parent, const char *keyword,
                                     const char *key, const cJSON *json);

static bool read_list(struct schema_node_list *nodes, struct schema_compiler *compiler,
                      const struct schema_location *location, const cJSON *list)
{
    if (!cJSON_IsArray(list) || !list->child)
        return compiler_fail(compiler, location, list->string,
                             "Expected a list of one or more schemas");
    JSON_FOR_EACH (item, list) {
        struct schema_node *node =
            read_node(compiler, location, list->string,
                      arena_format(&compiler->scratch, "%zu", nodes->count), item);
        if (!node)
            return false;
        ARENA_PUSH(compiler->arena, nodes->items, nodes->count) = node;
    }
    return true;
}

static bool read_map_entry(struct schema_compiler *compiler, const struct schema_location *location,
                           const struct keyword *keyword, const cJSON *member)
{
    struct schema_node *node = location->node;
    enum keyword_value_kind value_kind = keyword->value_kind;
    if (value_kind == KEYWORD_DEPENDENT_NAMES ||
        (value_kind == KEYWORD_DEPENDENCIES && cJSON_IsArray(member))) {
        sorted_index_add(&node->dependent_names, compiler->arena, member->string, member);
        return compiler_read_names(compiler, location, keyword->name, member);
    }
    const struct schema_node *child =
        read_node(compiler, location, keyword->name, member->string, member);
    if (!child)
        return false;
    if (value_kind == KEYWORD_PATTERN_PROPERTIES) {
        struct pattern_properties *list = &node->pattern_properties;
        const struct pattern *pattern =
            compiler_read_pattern(compiler, location, keyword->name, member->string);
        ARENA_PUSH(compiler->arena, list->items, list->count) =
            (struct pattern_property){pattern, child};
        return pattern != nullptr;
    }
    if (value_kind == KEYWORD_PROPERTIES) {
        sorted_index_add(&node->properties, compiler->arena, member->string, child);
        node->has_defaults |= child->default_value != nullptr;
    } else if (value_kind != KEYWORD_DEFINITIONS) {
        sorted_index_add(&node->dependent_nodes, compiler->arena, member->string, child);
    }
    return true;
}

static bool read_map(struct schema_compiler *compiler, const struct schema_location *location,
                     const struct keyword *keyword, const cJSON *map)
{
    if (!cJSON_IsObject(map))
        return compiler_fail(compiler, location, keyword->name, "Expected object, received %s",
                             json_get_type_name(map));
    JSON_FOR_EACH (member, map)
        if (!read_map_entry(compiler, location, keyword, member))
            return false;
    return true;
}

/* A tuple is `items` and `additionalItems` in draft-07; `prefixItems` and `items` in 2020-12. */
static bool read_items(struct schema_compiler *compiler, const struct schema_location *location,
                       enum keyword_value_kind value_kind, const cJSON *value)
{
    bool is_draft7_tuple = cJSON_IsArray(json_get(location->json, "items"));
    if (value_kind == KEYWORD_ITEMS && is_draft7_tuple && json_get(location->json, "prefixItems"))
        return compiler_fail(compiler, location, "items",
                             "Expected one schema, as prefixItems is the list");
    if (value_kind == KEYWORD_ITEMS && is_draft7_tuple)
        return !value->child || read_list(&location->node->prefix_items, compiler, location, value);
    const struct schema_node *child = read_node(compiler, location, value->string, nullptr, value);
    if (value_kind == KEYWORD_ITEMS || is_draft7_tuple)
        location->node->items = child;
    return child != nullptr;
}

/* An unknown keyword constrains nothing, so reject one that is a likely typo. */
static bool check_unknown_keyword(struct schema_compiler *compiler,
                                  const struct schema_location *location, const cJSON *value)
{
    const char *name = value->string, *closest_match = keyword_find_typo_match(name);
    if (json_is_number(value) && strcmp(name, "min") == 0)
        closest_match = "minimum, minLength or minItems";
    if (json_is_number(value) && strcmp(name, "max") == 0)
        closest_match = "maximum, maxLength or maxItems";
    if (json_get_string(value, "type") && strcmp(name, "contentSchema") != 0 &&
        !span_starts_with(span_from_string(name), "x-"))
        closest_match = "a field, inside s.object { ... } or properties";
    return !closest_match || compiler_fail(compiler, location, name,
                                           "Unknown keyword; did you mean %s?", closest_match);
}

static bool read_keyword(struct schema_compiler *compiler, const struct schema_location *location,
                         const cJSON *value)
{
    const struct keyword *keyword = keyword_find(value->string);
    if (!keyword)
        return check_unknown_keyword(compiler, location, value);
    void *field = (char *)location->node + keyword->field;
    location->node->groups |= keyword->group;
    switch (keyword->value_kind) {
    case KEYWORD_SCHEMA:
        *(struct schema_node **)field =
            read_node(compiler, location, keyword->name, nullptr, value);
        return !compiler->error;
    case KEYWORD_SCHEMA_LIST:
        return read_list(field, compiler, location, value);
    case KEYWORD_ITEMS:
    case KEYWORD_ADDITIONAL_ITEMS:
        return read_items(compiler, location, keyword->value_kind, value);
    case KEYWORD_DEFINITIONS:
    case KEYWORD_PROPERTIES:
    case KEYWORD_PATTERN_PROPERTIES:
    case KEYWORD_DEPENDENCIES:
    case KEYWORD_DEPENDENT_SCHEMAS:
    case KEYWORD_DEPENDENT_NAMES:
        return read_map(compiler, location, keyword, value);
    default:
        return compiler_read_constraint(compiler, location, keyword, value);
    }
}

static bool read_dialect(struct schema_compiler *compiler, struct schema_location *location)
{
    const char *dialect = json_get_string(location->json, "$schema");
    if (!dialect)
        return true;
    struct span uri = span_from_string(dialect);
    uri.len -= span_ends_with(uri, "#");
    location->is_draft7 = span_equals_string(uri, "http://json-schema.org/draft-07/schema") ||
                          span_equals_string(uri, "https://json-schema.org/draft-07/schema");
    return location->is_draft7 ||
           span_equals_string(uri, "https://json-schema.org/draft/2020-12/schema") ||
           COMPILER_FAIL_UNSUPPORTED(compiler, location, "$schema",
                                     "Expected Draft-07 or 2020-12, received %s",
                                     string_format_excerpt(&compiler->scratch, uri, 80));
}

/* Draft-07 ignores the siblings of a `$ref`. The extension keywords still apply. */
static void discard_reference_siblings(struct schema_node *node)
{
    struct schema_node reference = UNCONSTRAINED_NODE;
    reference.groups = GROUP_COMBINATORS;
    reference.nullable = node->nullable;
    reference.trim = node->trim;
    reference.blank_absent = node->blank_absent;
    reference.verbatim = node->verbatim;
    reference.message = node->message;
    reference.id_kind = node->id_kind;
    reference.default_value = node->default_value;
    reference.also = node->also;
    *node = reference;
}

static bool read_keywords(struct schema_compiler *compiler, struct schema_location *location)
{
    if (compiler->location_count > MAX_NODES)
        return compiler_fail(compiler, compiler->locations[0], nullptr,
                             "The schema exceeds the limit of %d subschemas", MAX_NODES);
    if (!arena_reserve(compiler->arena, sizeof(struct schema_node)))
        return compiler_fail(
            compiler, compiler->locations[0], nullptr,
            "Schema compilation exceeded the memory limit (SOLUA_MEMORY_BYTES). Retry later");
    if (cJSON_IsBool(location->json)) {
        location->node->types = cJSON_IsTrue(location->json) ? TYPE_ANY : 0;
        return true;
    }
    if (!cJSON_IsObject(location->json))
        return compiler_fail(compiler, location, nullptr, "Expected a schema, received %s",
                             json_get_type_name(location->json));
    if (!read_dialect(compiler, location))
        return false;
    JSON_FOR_EACH (member, location->json)
        if (!read_keyword(compiler, location, member))
            return false;
    sorted_index_sort(&location->node->properties);
    if (location->is_draft7 && compiler->has_references && json_get(location->json, "$ref"))
        discard_reference_siblings(location->node);
    return true;
}

static struct schema_node *read_node(struct schema_compiler *compiler,
                                     const struct schema_location *parent, const char *keyword,
                                     const char *key, const cJSON *json)
{
    struct schema_location *location =
        arena_alloc_uninitialized(&compiler->scratch, sizeof *location);
    *location = (struct schema_location){
        .node = arena_alloc_uninitialized(compiler->arena, sizeof(struct schema_node)),
        .json = json,
        .parent = parent,
        .keyword = keyword,
        .key = key,
        .number = compiler->location_count,
        .is_draft7 = !parent || parent->is_draft7,
    };
    *location->node = UNCONSTRAINED_NODE;
    ARENA_PUSH(&compiler->scratch, compiler->locations, compiler->location_count) = location;
    return read_keywords(compiler, location) ? location->node : nullptr;
}

struct schema *schema_compile(struct arena *arena, const cJSON *document,
                              struct schema_compile_error *error)
{
    struct schema *schema = ARENA_NEW(arena, struct schema, 1);
    struct schema_compiler compiler = {.arena = arena, .schema = schema};
    schema->root = read_node(&compiler, nullptr, nullptr, nullptr, document);
    bool ok = schema->root && (!compiler.has_references || compiler_resolve(&compiler)) &&
              compiler_link(&compiler);
    arena_free(&compiler.scratch);
    if (ok)
        return schema;
    if (error)
        *error = (struct schema_compile_error){compiler.error, compiler.is_unsupported};
    schema_free(schema);
    return nullptr;
}

void schema_free(struct schema *schema)
{
    for (; schema && schema->pattern_count; schema->pattern_count--)
        pattern_free(schema->patterns[schema->pattern_count - 1]);
}

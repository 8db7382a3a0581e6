/* The internal representation of a compiled schema. */
#pragma once
#include "base/sorted_index.h"
#include "schema/pattern.h"
#include "schema/schema.h"
#include "json/decimal.h"

enum {
    TYPE_OBJECT = 1,
    TYPE_ARRAY = 2,
    TYPE_STRING = 4,
    TYPE_INTEGER = 8,
    TYPE_FRACTION = 16,
    TYPE_BOOLEAN = 32,
    TYPE_NULL = 64,
    TYPE_NUMBER = TYPE_INTEGER | TYPE_FRACTION,
    TYPE_ANY = 127,
};

/* Bits in `groups`, above the TYPE_* bits, for keywords that apply to a value of any type. */
enum { GROUP_ENUM = 128, GROUP_COMBINATORS = 256 };

struct schema_node_list {
    struct schema_node **items;
    size_t count;
};

/* An `enum`, or a `const`. */
struct enum_values {
    const cJSON *first; /* in the document; the other values are its siblings */
    size_t count;
    unsigned types;
    struct sorted_index strings, others; /* `others` is keyed by json_get_canonical_key() */
};

/* An `anyOf` or a `oneOf`. If each branch requires a distinct string for the member `tag`, that
 * member alone selects the branch. */
struct branches {
    struct schema_node_list nodes;
    const char *tag;
    struct sorted_index by_tag;
};

struct pattern_property {
    const struct pattern *pattern;
    const struct schema_node *node;
};

struct pattern_properties {
    struct pattern_property *items;
    size_t count;
};

/* The value of `x-id`. */
enum schema_id_kind { SCHEMA_ID_NONE, SCHEMA_ID_UUID, SCHEMA_ID_ADDRESS };

struct schema_node {
    unsigned types;         /* that `type` allows */
    unsigned allowed_types; /* `types`, narrowed by enums and subschemas */
    unsigned groups;        /* the types that some keyword here constrains, and GROUP_* */
    bool trim, blank_absent, verbatim, unique_items, has_defaults, nullable;
    enum schema_id_kind id_kind;
    const char *message;
    const cJSON *default_value; /* `default` */
    const struct enum_values *constant, *enum_values;

    const struct decimal *minimum, *maximum, *exclusive_minimum, *exclusive_maximum, *multiple_of;

    size_t min_length, max_length;
    const struct pattern *pattern;
    const struct schema_format *format;

    struct sorted_index properties, required_names;
    const cJSON *required;
    const struct schema_node *additional_properties, *property_names;
    struct pattern_properties pattern_properties;
    struct sorted_index dependent_names, dependent_nodes;
    size_t min_properties, max_properties;

    struct schema_node_list prefix_items;
    const struct schema_node *items, *contains;
    size_t min_items, max_items, min_contains, max_contains;

    struct schema_node *target, *also, *not_schema, *condition, *then, *else_schema;
    struct schema_node_list all_of;
    struct branches any_of, one_of;

    enum { UNLINKED, LINKING, LINKED } state;
};

struct schema {
    const struct schema_node *root;
    struct pattern **patterns;
    size_t pattern_count;
};

static inline unsigned schema_get_value_type(const cJSON *value)
{
    switch (value->type) {
    case cJSON_Object:
        return TYPE_OBJECT;
    case cJSON_Array:
        return TYPE_ARRAY;
    case cJSON_String:
        return TYPE_STRING;
    case cJSON_NULL:
        return TYPE_NULL;
    case cJSON_Raw: {
        struct decimal number = decimal_parse(value->valuestring);
        return decimal_is_integer(&number) ? TYPE_INTEGER : TYPE_FRACTION;
    }
    default:
        return TYPE_BOOLEAN;
    }
}

/* Accepts `{}` too, because Lua serializes an empty table as an object. */
static inline bool is_list(const cJSON *value)
{
    return value->type == cJSON_Array || (value->type == cJSON_Object && !value->child);
}

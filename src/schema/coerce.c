/* Lossless type coercion of a tool's arguments, followed by normal validation. */
#include "base/string.h"
#include "core/settings.h"
#include "schema/validator.h"

enum { MAX_REFERENCE_DEPTH = 4 };

static unsigned get_remaining_depth(const struct schema_validator *validator)
{
    return settings.max_depth > validator->level ? (unsigned)settings.max_depth - validator->level
                                                 : 0;
}

static void coerce_from_string(struct schema_validator *validator, const struct schema_node *node,
                               cJSON *value)
{
    struct json_error error = {};
    struct span text = json_get_bytes(validator->arena, value->valuestring);
    if (!validator_consume_steps(validator, value, 16 + text.len))
        return;
    const cJSON *parsed =
        json_parse(validator->arena, text, get_remaining_depth(validator), &error);
    unsigned expected_types = node->allowed_types & TYPE_INTEGER ? node->allowed_types | TYPE_NUMBER
                                                                 : node->allowed_types;
    if (parsed && (schema_get_value_type(parsed) & expected_types & ~TYPE_NULL))
        json_assign(value, parsed);
    else if (!parsed && error.over_budget)
        validator_stop(validator, SCHEMA_ERROR_NO_MEMORY, value);
}

static bool expects_digit_string(struct schema_validator *validator, const struct schema_node *node,
                                 const cJSON *value, int depth)
{
    if (!node || depth > MAX_REFERENCE_DEPTH || !validator_consume_steps(validator, value, 1))
        return false;
    if (node->pattern)
        return node->pattern->is_numeric;
    const struct schema_node_list *lists[] = {&node->all_of, &node->any_of.nodes,
                                              &node->one_of.nodes};
    for (size_t list = 0; list < COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (expects_digit_string(validator, lists[list]->items[i], value, depth + 1))
                return true;
    return expects_digit_string(validator, node->target, value, depth + 1) ||
           expects_digit_string(validator, node->also, value, depth + 1);
}

static void coerce_type(struct schema_validator *validator, const struct schema_node *node,
                        cJSON *value)
{
    if (value->type == cJSON_String && !(node->allowed_types & TYPE_STRING) && node->allowed_types)
        coerce_from_string(validator, node, value);
    else if (json_is_number(value) && !(node->allowed_types & TYPE_NUMBER) &&
             !strpbrk(value->valuestring, ".eE") && expects_digit_string(validator, node, value, 0))
        value->type = cJSON_String;
}

static void trim_string(struct schema_validator *validator, cJSON *value)
{
    struct span text = span_from_string(value->valuestring), trimmed = string_trim(text);
    if (trimmed.len < text.len)
        value->valuestring = arena_copy(validator->arena, trimmed);
}

static bool is_absent_blank(struct schema_validator *validator, const struct schema_node *property,
                            const cJSON *member)
{
    bool is_empty = !*member->valuestring;
    if (!is_empty && string_trim(span_from_string(member->valuestring)).len)
        return false;
    if (property->blank_absent)
        return true;
    /* `x-trim` never accepts a blank string: a required one counts as missing. */
    return validator->blanks == BLANKS_ARE_ABSENT &&
           (property->trim || (is_empty && !validator_check_child(validator, property, member)));
}

/* Whether the optional `member` is null or blank. A null is kept if the schema lists that type. */
static bool is_treated_as_absent(struct schema_validator *validator, const struct schema_node *node,
                                 const cJSON *member)
{
    bool is_null = member->type == cJSON_NULL && !node->verbatim;
    if (!is_null &&
        (member->type != cJSON_String || (unsigned char)(*member->valuestring - '!') < 94))
        return false;
    const struct schema_node *property = sorted_index_find(&node->properties, member->string);
    if (!property || sorted_index_find(&node->required_names, member->string))
        return false;
    return is_null ? (property->allowed_types == TYPE_ANY && !property->nullable) ||
                         !(property->allowed_types & TYPE_NULL)
                   : is_absent_blank(validator, property, member);
}

static size_t estimate_tree_bytes(const cJSON *value)
{
    size_t size = sizeof *value + 32 + span_from_string(value->string).len +
                  span_from_string(value->valuestring).len;
    JSON_FOR_EACH (child, value)
        size += estimate_tree_bytes(child);
    return size;
}

static void fill_default(struct schema_validator *validator, cJSON *object, const char *name,
                         const struct schema_node *property)
{
    const cJSON *default_value = property->default_value;
    if (!default_value ||
        (default_value->type == cJSON_NULL && !(property->allowed_types & TYPE_NULL)) ||
        validator_find_member(validator, object, name))
        return;
    size_t size = estimate_tree_bytes(default_value);
    if (!get_remaining_depth(validator))
        validator_stop(validator, SCHEMA_ERROR_STEP_LIMIT, object);
    if (!validator_consume_steps(validator, object, size / VALIDATOR_BYTES_PER_STEP))
        return;
    if (!arena_reserve(validator->arena, size)) {
        validator_stop(validator, SCHEMA_ERROR_NO_MEMORY, object);
        return;
    }
    cJSON *member = json_add(object, arena_copy(validator->arena, span_from_string(name)),
                             json_copy(validator->arena, default_value));
    if (is_list(member) && (property->allowed_types & (TYPE_ARRAY | TYPE_OBJECT)) == TYPE_ARRAY)
        member->type = cJSON_Array;
}

static void coerce_members(struct schema_validator *validator, const struct schema_node *node,
                           cJSON *object)
{
    for (cJSON *member = object->child, *next; member; member = next) {
        next = member->next;
        if (is_treated_as_absent(validator, node, member))
            json_remove(object, member);
    }
    for (size_t i = 0; node->has_defaults && !node->verbatim && i < node->properties.count; i++)
        fill_default(validator, object, node->properties.entries[i].name,
                     node->properties.entries[i].item);
}

static bool coerce_value(struct schema_validator *validator, const struct schema_node *node,
                         cJSON *value)
{
    coerce_type(validator, node, value);
    if (node->trim && value->type == cJSON_String)
        trim_string(validator, value);
    /* A client fills in blank arguments whether or not their values are verbatim. */
    if (value->type == cJSON_Object && node->properties.count &&
        (!node->verbatim || value == validator->root))
        coerce_members(validator, node, value);
    return !node->verbatim;
}

/* Whether `node`, or a subschema that applies to the same object, declares `member`. */
static bool declares_member(struct schema_validator *validator, const struct schema_node *node,
                            const cJSON *member)
{
    if (!node || !validator_consume_steps(validator, member, 1))
        return false;
    if (sorted_index_find(&node->properties, member->string) ||
        sorted_index_find(&node->required_names, member->string))
        return true;
    const struct schema_node_list *lists[] = {&node->all_of, &node->any_of.nodes,
                                              &node->one_of.nodes};
    for (size_t list = 0; list < COUNT(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (declares_member(validator, lists[list]->items[i], member))
                return true;
    const struct schema_node *parts[] = {node->target, node->also, node->condition, node->then,
                                         node->else_schema};
    for (size_t i = 0; i < COUNT(parts); i++)
        if (declares_member(validator, parts[i], member))
            return true;
    return false;
}

/* n8n adds its own fields, and those of its chat trigger, to the arguments of every call. */
static bool is_client_metadata(const cJSON *member)
{
    struct span name = span_from_string(member->string);
    return span_equals_string(name, "toolCallId") || span_equals_string(name, "sessionId") ||
           span_equals_string(name, "chatInput") ||
           (span_equals_string(name, "action") && json_string_equals(member, "sendMessage"));
}

static void drop_client_metadata(struct schema_validator *validator, const struct schema_node *root,
                                 cJSON *args)
{
    for (cJSON *member = cJSON_IsObject(args) ? args->child : nullptr, *next; member;
         member = next) {
        next = member->next;
        if (is_client_metadata(member) && !declares_member(validator, root, member))
            json_remove(args, member);
    }
}

bool schema_check_arguments(const struct schema *schema, struct arena *arena, cJSON *args,
                            enum blank_policy blanks, const char **error)
{
    struct schema_validator validator = validator_start(arena, args, true);
    validator.blanks = blanks;
    coerce_type(&validator, schema->root, args);
    drop_client_metadata(&validator, schema->root, args);
    validator_walk(&validator, schema->root, args, coerce_value);
    return validator_finish(&validator, validator_check_value(&validator, schema->root, args),
                            error);
}

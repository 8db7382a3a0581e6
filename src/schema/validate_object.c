#include "base/string.h"
#include "schema/validator.h"

enum { LINEAR_SEARCH_MAX = 16 };

/* An object's members by name. `index` is built only after many lookups in a large object. */
struct members {
    const cJSON *object;
    size_t count, lookups;
    struct sorted_index index;
    struct arena scratch;
};

static const cJSON *find_member(struct schema_validator *validator, struct members *members,
                                const char *name)
{
    if (members->count > LINEAR_SEARCH_MAX && ++members->lookups == LINEAR_SEARCH_MAX &&
        validator_consume_steps(validator, members->object, members->count * 8))
        members->index = json_index_members(&members->scratch, members->object);
    if (!members->index.count)
        return validator_find_member(validator, members->object, name);
    return validator_consume_steps(validator, members->object, 4)
               ? sorted_index_find(&members->index, name)
               : nullptr;
}

/* Whether a required argument counts as missing: it is blank and its schema has `x-trim` or
 * `minLength`, or it is not a string and its schema has `x-trim`. */
static bool is_treated_as_missing(const struct schema_node *node, const cJSON *member)
{
    bool is_string = member->type == cJSON_String;
    if (is_string && string_trim(span_from_string(member->valuestring)).len)
        return false;
    const struct schema_node *property = sorted_index_find(&node->properties, member->string);
    return property && (is_string ? property->trim || property->min_length
                                  : property->trim && property->allowed_types == TYPE_STRING);
}

static bool check_required(struct schema_validator *validator, const struct schema_node *node,
                           struct members *members, const cJSON *names)
{
    JSON_FOR_EACH (name, names) {
        const cJSON *member = find_member(validator, members, name->valuestring);
        if (!member || (validator->is_tool_arguments && is_treated_as_missing(node, member)))
            return FAIL(validator, SCHEMA_ERROR_MISSING, .node = node, .value = members->object,
                        .missing = name->valuestring);
    }
    return true;
}

static bool check_dependencies(struct schema_validator *validator, const struct schema_node *node,
                               struct members *members)
{
    for (size_t i = 0; i < node->dependent_names.count; i++) {
        const struct sorted_index_entry *rule = &node->dependent_names.entries[i];
        if (find_member(validator, members, rule->name) &&
            !check_required(validator, node, members, rule->item))
            return false;
    }
    for (size_t i = 0; i < node->dependent_nodes.count; i++) {
        const struct sorted_index_entry *rule = &node->dependent_nodes.entries[i];
        if (find_member(validator, members, rule->name) &&
            !validator_check_value(validator, rule->item, members->object))
            return false;
    }
    return true;
}

static bool check_name(struct schema_validator *validator, const struct schema_node *node,
                       const cJSON *member)
{
    const cJSON name = {.type = cJSON_String, .valuestring = member->string};
    bool ok = validator_check_child(validator, node->property_names, &name);
    if (validator->error.value == &name)
        validator->error.value = member;
    return ok || FAIL(validator, SCHEMA_ERROR_PROPERTY_NAME, .node = node, .value = member);
}

static bool check_member(struct schema_validator *validator, const struct schema_node *node,
                         const cJSON *member)
{
    if (node->property_names && !check_name(validator, node, member))
        return false;
    const struct schema_node *property = sorted_index_find(&node->properties, member->string);
    if (property && !validator_check_child(validator, property, member))
        return false;
    bool is_declared = property != nullptr;
    for (size_t i = 0; i < node->pattern_properties.count && !validator->stopped; i++) {
        const struct pattern_property *rule = &node->pattern_properties.items[i];
        if (!validator_match_pattern(validator, rule->pattern, member, member->string))
            continue;
        if (!validator_check_child(validator, rule->node, member))
            return false;
        is_declared = true;
    }
    const struct schema_node *additional = is_declared ? nullptr : node->additional_properties;
    if (additional && !additional->types)
        return FAIL(validator, SCHEMA_ERROR_UNKNOWN_MEMBER, .node = node, .value = member);
    return !additional || validator_check_child(validator, additional, member);
}

bool validator_check_object(struct schema_validator *validator, const struct schema_node *node,
                            const cJSON *object)
{
    struct members members = {.object = object};
    JSON_FOR_EACH (member, object)
        members.count++;
    bool ok = validator_consume_steps(validator, object, members.count) &&
              check_required(validator, node, &members, node->required);
    if (ok && (members.count < node->min_properties || members.count > node->max_properties))
        ok = FAIL(validator, SCHEMA_ERROR_SIZE, .node = node, .value = object,
                  .count = members.count);
    for (const cJSON *member = object->child; ok && member; member = member->next)
        ok = check_member(validator, node, member);
    ok = ok && check_dependencies(validator, node, &members);
    if (members.index.count)
        arena_free(&members.scratch);
    return ok;
}

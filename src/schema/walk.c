#include "schema/validator.h"

static const struct schema_node *select_branch(struct schema_validator *validator,
                                               const struct branches *branches, const cJSON *value)
{
    if (!branches->nodes.count)
        return nullptr;
    if (branches->tag && value->type == cJSON_Object) {
        const cJSON *tag = validator_find_member(validator, value, branches->tag);
        return cJSON_IsString(tag) ? sorted_index_find(&branches->by_tag, tag->valuestring)
                                   : nullptr;
    }
    const struct schema_node *found = nullptr;
    unsigned type = schema_get_value_type(value);
    if (!validator_consume_steps(validator, value, branches->nodes.count / 4))
        return nullptr;
    for (size_t i = 0; i < branches->nodes.count; i++) {
        if (!(branches->nodes.items[i]->allowed_types & type))
            continue;
        if (found)
            return nullptr;
        found = branches->nodes.items[i];
    }
    return found;
}

static void walk_member(struct schema_validator *validator, const struct schema_node *node,
                        cJSON *member, schema_visitor *visit)
{
    const struct schema_node *property = sorted_index_find(&node->properties, member->string);
    bool is_declared = property != nullptr;
    validator_walk(validator, property, member, visit);
    for (size_t i = 0; i < node->pattern_properties.count && !validator->stopped; i++) {
        const struct pattern_property *rule = &node->pattern_properties.items[i];
        if (validator_match_pattern(validator, rule->pattern, member, member->string)) {
            validator_walk(validator, rule->node, member, visit);
            is_declared = true;
        }
    }
    if (!is_declared)
        validator_walk(validator, node->additional_properties, member, visit);
}

static void walk_children(struct schema_validator *validator, const struct schema_node *node,
                          cJSON *value, schema_visitor *visit)
{
    const struct schema_node_list *prefix = &node->prefix_items;
    size_t index = 0;
    validator->level++;
    for (cJSON *child = value->child; child && validator_consume_steps(validator, child, 1);
         child = child->next) {
        if (value->type == cJSON_Object)
            walk_member(validator, node, child, visit);
        else
            validator_walk(validator, index < prefix->count ? prefix->items[index++] : node->items,
                           child, visit);
    }
    validator->level--;
}

void validator_walk(struct schema_validator *validator, const struct schema_node *node,
                    cJSON *value, schema_visitor *visit)
{
    if (!node)
        return;
    /* A visitor may read all of a string or a number. */
    size_t steps = 1 + span_from_string(value->valuestring).len / VALIDATOR_BYTES_PER_STEP;
    if (validator->depth >= VALIDATOR_MAX_DEPTH)
        validator_stop(validator, SCHEMA_ERROR_STEP_LIMIT, value);
    if (!validator_consume_steps(validator, value, steps) || !visit(validator, node, value))
        return;
    validator->depth++;
    if (value->child && (node->groups & schema_get_value_type(value)))
        walk_children(validator, node, value, visit);
    if (node->groups & GROUP_COMBINATORS) {
        validator_walk(validator, node->target, value, visit);
        for (size_t i = 0; i < node->all_of.count; i++)
            validator_walk(validator, node->all_of.items[i], value, visit);
        validator_walk(validator, select_branch(validator, &node->any_of, value), value, visit);
        validator_walk(validator, select_branch(validator, &node->one_of, value), value, visit);
        validator_walk(validator, node->also, value, visit);
    }
    validator->depth--;
}

/* The keywords that apply other schemas to the same value. */
#include "schema/validator.h"

/* Of two failed branches, prefers the one that failed deeper in the value, and not on an enum. */
static bool is_better_error(const struct schema_error *error, const struct schema_error *best)
{
    bool is_enum_error = error->kind == SCHEMA_ERROR_ENUM,
         is_best_enum_error = best->kind == SCHEMA_ERROR_ENUM;
    if (!best->value)
        return true;
    return is_enum_error != is_best_enum_error ? is_best_enum_error : error->level > best->level;
}

static bool check_each_branch(struct schema_validator *validator, const struct branches *branches,
                              const cJSON *value, unsigned type, size_t max_matches)
{
    struct schema_error best = {};
    size_t passed = 0, tried_count = 0, enum_mismatch_count = 0;
    unsigned allowed_types = 0;
    if (!validator_consume_steps(validator, value, branches->nodes.count / 4))
        return false;
    for (size_t i = 0; i < branches->nodes.count && passed < max_matches; i++) {
        const struct schema_node *branch = branches->nodes.items[i];
        allowed_types |= branch->allowed_types;
        if (!(branch->allowed_types & type))
            continue;
        tried_count++;
        if (validator_check_value(validator, branch, value)) {
            passed++;
            continue;
        }
        enum_mismatch_count +=
            validator->error.value == value && (branch->constant || branch->enum_values);
        if (is_better_error(&validator->error, &best))
            best = validator->error;
    }
    if (passed || validator->stopped)
        return passed == 1 || FAIL(validator, SCHEMA_ERROR_MULTIPLE_BRANCHES, .value = value);
    if (!tried_count)
        return FAIL(validator, SCHEMA_ERROR_TYPE, .value = value, .types = allowed_types);
    if (tried_count > 1 && enum_mismatch_count == tried_count)
        return FAIL(validator, SCHEMA_ERROR_TAG, .value = value, .branches = branches);
    validator->error = best;
    return false;
}

/* `max_matches` is 1 for anyOf, and 2 for oneOf, which must rule out a second match. */
static bool check_branches(struct schema_validator *validator, const struct branches *branches,
                           const cJSON *value, unsigned type, size_t max_matches)
{
    if (!branches->nodes.count)
        return true;
    if (!branches->tag || type != TYPE_OBJECT)
        return check_each_branch(validator, branches, value, type, max_matches);
    const cJSON *tag = validator_find_member(validator, value, branches->tag);
    if (!tag)
        return check_each_branch(validator, branches, value, type, max_matches) ||
               FAIL(validator, SCHEMA_ERROR_MISSING, .value = value, .missing = branches->tag);
    const struct schema_node *branch = tag->type == cJSON_String
                                           ? sorted_index_find(&branches->by_tag, tag->valuestring)
                                           : nullptr;
    return branch ? validator_check_value(validator, branch, value)
                  : FAIL(validator, SCHEMA_ERROR_TAG, .value = tag, .branches = branches);
}

static bool check_condition(struct schema_validator *validator, const struct schema_node *node,
                            const cJSON *value)
{
    const struct schema_node *next =
        validator_check_value(validator, node->condition, value) ? node->then : node->else_schema;
    return !next || validator_check_value(validator, next, value);
}

bool validator_check_combinators(struct schema_validator *validator, const struct schema_node *node,
                                 const cJSON *value, unsigned type)
{
    if (node->target && !validator_check_value(validator, node->target, value))
        return false;
    for (size_t i = 0; i < node->all_of.count; i++)
        if (!validator_check_value(validator, node->all_of.items[i], value))
            return false;
    if (!check_branches(validator, &node->any_of, value, type, 1) ||
        !check_branches(validator, &node->one_of, value, type, 2))
        return false;
    if (node->not_schema && validator_check_value(validator, node->not_schema, value))
        return FAIL(validator, SCHEMA_ERROR_NOT, .value = value);
    return (!node->condition || check_condition(validator, node, value)) &&
           (!node->also || validator_check_value(validator, node->also, value));
}

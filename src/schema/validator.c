#include "schema/validator.h"
#include "schema/error_message.h"

/* A step takes about 10 to 20 ns. A value's size is measured only if INITIAL_STEPS is exhausted. */
enum { INITIAL_STEPS = 1 << 20, STEPS_PER_VALUE = 32, STEPS_PER_BYTE = 8 };

struct schema_validator validator_start(struct arena *arena, const cJSON *root,
                                        bool is_tool_arguments)
{
    return (struct schema_validator){.arena = arena,
                                     .root = root,
                                     .is_tool_arguments = is_tool_arguments,
                                     .steps = INITIAL_STEPS};
}

bool validator_finish(struct schema_validator *validator, bool passed, const char **message)
{
    passed &= !validator->stopped;
    matcher_free(&validator->matcher);
    if (!passed && message)
        *message = schema_format_error(validator);
    return passed;
}

bool validator_fail(struct schema_validator *validator, struct schema_error error)
{
    if (!validator->stopped) {
        validator->error = error;
        validator->error.level = validator->level;
    }
    return false;
}

bool validator_stop(struct schema_validator *validator, enum schema_error_kind kind,
                    const cJSON *value)
{
    FAIL(validator, kind, .value = value);
    validator->stopped = true;
    validator->steps = -1;
    return false;
}

static int64_t compute_step_budget(const cJSON *value)
{
    size_t bytes = span_from_string(value->string).len + span_from_string(value->valuestring).len;
    int64_t steps = STEPS_PER_VALUE + (int64_t)bytes * STEPS_PER_BYTE;
    JSON_FOR_EACH (child, value)
        steps += compute_step_budget(child);
    return steps;
}

bool validator_extend_budget(struct schema_validator *validator, const cJSON *value)
{
    if (!validator->is_budget_extended && !validator->stopped) {
        validator->is_budget_extended = true;
        validator->steps += compute_step_budget(validator->root);
    }
    return (validator->steps >= 0 && !is_interrupted()) ||
           validator_stop(validator, SCHEMA_ERROR_STEP_LIMIT, value);
}

const cJSON *validator_find_member(struct schema_validator *validator, const cJSON *object,
                                   const char *name)
{
    size_t skipped_count = 0;
    const cJSON *member = object->child;
    for (; member && sorted_index_compare_names(member->string, name) != 0; member = member->next)
        skipped_count++;
    return validator_consume_steps(validator, object, 1 + skipped_count / 4) ? member : nullptr;
}

bool validator_match_pattern(struct schema_validator *validator, const struct pattern *pattern,
                             const cJSON *value, const char *text)
{
    struct arena scratch = {};
    struct span bytes = json_get_bytes(&scratch, text);
    enum match match = MATCH_BUDGET_EXCEEDED;
    /* If a match exhausts INITIAL_STEPS, it restarts with the extended budget. */
    while (validator_consume_steps(validator, value, 4 + bytes.len / VALIDATOR_BYTES_PER_STEP)) {
        match = pattern_match(pattern, &validator->matcher, bytes, &validator->steps);
        if (match != MATCH_BUDGET_EXCEEDED || validator->steps >= 0)
            break;
    }
    if (scratch.blocks)
        arena_free(&scratch);
    if (match == MATCH_NO_MEMORY)
        return validator_stop(validator, SCHEMA_ERROR_NO_MEMORY, value);
    return match == MATCH_BUDGET_EXCEEDED
               ? validator_stop(validator, SCHEMA_ERROR_STEP_LIMIT, value)
               : match == MATCH_YES;
}

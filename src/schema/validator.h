/* One validation of a value. A failed check records a `struct schema_error`; error_message.c
 * formats it once, at the end. */
#pragma once
#include "base/interrupt.h"
#include "schema/node.h"

enum schema_error_kind {
    SCHEMA_ERROR_TYPE,
    SCHEMA_ERROR_ENUM,
    SCHEMA_ERROR_TAG,
    SCHEMA_ERROR_MESSAGE,
    SCHEMA_ERROR_MINIMUM,
    SCHEMA_ERROR_MAXIMUM,
    SCHEMA_ERROR_EXCLUSIVE_MINIMUM,
    SCHEMA_ERROR_EXCLUSIVE_MAXIMUM,
    SCHEMA_ERROR_MULTIPLE,
    SCHEMA_ERROR_SIZE,
    SCHEMA_ERROR_PATTERN,
    SCHEMA_ERROR_FORMAT,
    SCHEMA_ERROR_MISSING,
    SCHEMA_ERROR_UNKNOWN_MEMBER,
    SCHEMA_ERROR_PROPERTY_NAME,
    SCHEMA_ERROR_DUPLICATE,
    SCHEMA_ERROR_CONTAINS,
    SCHEMA_ERROR_NOT,
    SCHEMA_ERROR_MULTIPLE_BRANCHES,
    SCHEMA_ERROR_STEP_LIMIT,
    SCHEMA_ERROR_NO_MEMORY,
};

struct schema_error {
    enum schema_error_kind kind;
    unsigned level; /* the depth of `value` below the root */
    const struct schema_node *node;
    const cJSON *value;
    union {
        const struct enum_values *enum_values;
        const struct branches *branches;
        const char *missing;
        const cJSON *duplicate;
        size_t count;
        unsigned types;
    };
};

struct schema_validator {
    struct arena *arena;
    const cJSON *root;
    bool is_tool_arguments;
    enum blank_policy blanks;
    struct schema_error error;
    struct matcher matcher;
    unsigned level, depth;   /* the nesting in the value, and in subschemas */
    int64_t steps;           /* the remaining budget */
    bool is_budget_extended; /* steps proportional to the value's size have been added */
    bool stopped;            /* validation was aborted, and `error` has the reason */
};

enum { VALIDATOR_MAX_DEPTH = 1024, VALIDATOR_BYTES_PER_STEP = 16 };

struct schema_validator validator_start(struct arena *arena, const cJSON *root,
                                        bool is_tool_arguments);
/* Frees `validator`, and returns whether the value is valid. `message` may be nullptr. */
bool validator_finish(struct schema_validator *validator, bool passed, const char **message);

/* Each records an error and returns false. After validator_stop(), every check fails. */
bool validator_fail(struct schema_validator *validator, struct schema_error error);
bool validator_stop(struct schema_validator *validator, enum schema_error_kind kind,
                    const cJSON *value);
#define FAIL(validator, ...) validator_fail(validator, (struct schema_error){.kind = __VA_ARGS__})

bool validator_extend_budget(struct schema_validator *validator, const cJSON *value);
/* Subtracts `steps` from the budget. Stops the validator and returns false if the budget, which is
 * proportional to the value's size, is exhausted. */
static inline bool validator_consume_steps(struct schema_validator *validator, const cJSON *value,
                                           size_t steps)
{
    validator->steps -= (int64_t)steps;
    return (validator->steps >= 0 && !is_interrupted()) ||
           validator_extend_budget(validator, value);
}

/* As json_get(), but consumes steps. */
const cJSON *validator_find_member(struct schema_validator *validator, const cJSON *object,
                                   const char *name);
/* Returns whether `pattern` matches `text`, which is the string or the name of `value`. */
bool validator_match_pattern(struct schema_validator *validator, const struct pattern *pattern,
                             const cJSON *value, const char *text);

bool validator_check_value(struct schema_validator *validator, const struct schema_node *node,
                           const cJSON *value);
/* Validates `child`, a member or an item of the current value. */
bool validator_check_child(struct schema_validator *validator, const struct schema_node *node,
                           const cJSON *child);
bool validator_check_object(struct schema_validator *validator, const struct schema_node *node,
                            const cJSON *object);
bool validator_check_array(struct schema_validator *validator, const struct schema_node *node,
                           const cJSON *array);
bool validator_check_combinators(struct schema_validator *validator, const struct schema_node *node,
                                 const cJSON *value, unsigned type);

/* Calls `visit` on `value` and its descendants, with each subschema that is certain to apply: for a
 * union, the branch that the tag or type selects. `visit` returns whether to descend. */
typedef bool schema_visitor(struct schema_validator *validator, const struct schema_node *node,
                            cJSON *value);
void validator_walk(struct schema_validator *validator, const struct schema_node *node,
                    cJSON *value, schema_visitor *visit);

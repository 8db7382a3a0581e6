/* The reader of a binding's options table. No metamethod runs. A getter raises an error that names
 * the option if its value has the wrong type, and leaves the stack unchanged. */
#pragma once
#include "sandbox/value.h"

struct options {
    lua_State *L;
    int index; /* of the table on the stack, absolute; 0 if there is no table */
};

/* Raises an error unless the value at `index` is a table whose keys are all in `names`, which ends
 * with nullptr. The error lists them. */
MAY_RAISE struct options options_check(lua_State *L, int index, const char *const *names);
/* As options_check(), but treats nil or a missing argument as an empty table. */
MAY_RAISE struct options options_check_optional(lua_State *L, int index, const char *const *names);

/* Pushes the value of the option `name`, and returns its Lua type. */
MAY_RAISE int options_push(struct options options, const char *name);

/* Returns a string's bytes, which the table keeps alive. `data` is nullptr if it is absent. */
MAY_RAISE struct span options_get_span(struct options options, const char *name);
/* As options_get_span(), but raises an error if the option is absent. */
MAY_RAISE struct span options_require_span(struct options options, const char *name);
/* As options_get_span(), but also accepts a secret, and returns its content. */
MAY_RAISE struct span options_reveal_span(struct options options, const char *name);
/* Returns a UTF-8 string in the encoding of a JSON tree, or nullptr if it is absent. */
MAY_RAISE const char *options_get_string(struct options options, const char *name);
/* Returns an integer of at least `min`, or `default_value` if it is absent. */
MAY_RAISE uint64_t options_get_unsigned(struct options options, const char *name, lua_Integer min,
                                        uint64_t default_value);
/* Returns the option's truth value in Lua, or `default_value` if it is absent. */
MAY_RAISE bool options_get_boolean(struct options options, const char *name, bool default_value);
/* Returns any value without secrets as a tree, or nullptr if it is absent. */
MAY_RAISE cJSON *options_get_json(struct options options, const char *name);
/* Returns value_to_request_part() of the option. */
MAY_RAISE cJSON *options_get_request_part(struct options options, const char *name);

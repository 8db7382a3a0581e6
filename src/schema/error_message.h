/* Validation error messages. Quoted input is truncated and escaped. */
#pragma once
#include "schema/validator.h"

/* Returns the message for `validator->error`. */
const char *schema_format_error(const struct schema_validator *validator);

/* Returns a quoted string, a number or a boolean for `value`, or else the name of its type. */
const char *schema_format_value(struct arena *arena, const cJSON *value);

/* Returns the TYPE_* mask for `name`, a value of the `type` keyword, or 0. */
unsigned schema_find_type(const char *name);

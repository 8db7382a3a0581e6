/* The fields that a tool may add to a journal entry. */
#pragma once
#include "sandbox/value.h"

/* Returns the table at `index` as a tree. Raises an error if it has a field that the runtime sets,
 * a secret, or a malformed `status` or `outflow`. */
MAY_RAISE cJSON *journal_fields_check(lua_State *L, int index);

/* Token amounts as Lua values, for the bindings that accept or return them. */
#pragma once
#include "sandbox/value.h"

MAY_RAISE void value_push_amount(lua_State *L, uint64_t units);
/* Returns the value at `index`: an amount, a non-negative integer or a string of digits. Raises an
 * error for any other value, including a float. */
MAY_RAISE uint64_t value_check_amount(lua_State *L, int index);

/* The functions of the amount module. */
extern const luaL_Reg amount_functions[];

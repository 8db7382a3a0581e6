/* The table of built-in Lua modules. A module is a file bindings/NAME.c that defines
 * `int module_NAME(lua_State *L)`, or a file bindings/lua/NAME.lua, or both: the Lua file then
 * receives the C module's table as its argument. */
#pragma once
#include "sandbox/modules.h"

/* Returns the table, which is immutable and never freed. Safe from any thread. */
const struct builtin_modules *bindings_get_modules();

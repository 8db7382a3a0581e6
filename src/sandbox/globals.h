/* All of standard Lua that a tool can reach. */
#pragma once
#include "sandbox/raise.h"
#include <lua.h>

MAY_RAISE void globals_open(lua_State *L);
/* Reseeds math.random, which would otherwise repeat its sequence after each restore. */
MAY_RAISE void globals_reseed(lua_State *L);

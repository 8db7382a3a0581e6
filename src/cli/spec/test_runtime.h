/* The Lua state that specs run in: all of standard Lua, no limits, and the modules that tools use.
 * There is one in a process, on its main thread. */
#pragma once
#include "core/call.h"
#include "sandbox/raise.h"
#include <lua.h>

/* Returns the state, or nullptr if allocation fails. The tool registry must be open. */
lua_State *test_runtime_open();
/* Pushes the table of functions that test.lua builds on. */
MAY_RAISE void test_runtime_push_natives(lua_State *L);

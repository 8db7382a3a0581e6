/* `require`, which searches the file's _lib, then earlier directories' _lib, then the built-in
 * modules. So a new built-in module never hides one of a user's. */
#pragma once
#include "sandbox/chunk.h"
#include "sandbox/raise.h"
#include <lauxlib.h>

/* The prefix of a built-in module's file name in errors. No tool's path can have it. */
#define BUILT_IN_DIRECTORY "_solua/"

/* The modules that every script can require. A Lua module with the name of a native module receives
 * that module's table as its argument, and replaces it. */
struct builtin_modules {
    const luaL_Reg *native;
    size_t native_count;
    struct library lua;
};

/* Pushes a `require` that starts at `library`, or at the running script's if that is nullptr. */
MAY_RAISE void modules_push_require(lua_State *L, const struct library *library);
/* Loads the module `name` as the running script's `require` would, then its dependencies, to detect
 * an error in one that only its functions require. Pushes nothing. */
MAY_RAISE void modules_require(lua_State *L, const char *name);
/* Pushes the built-in module `name`. False, with nothing pushed, if there is none. */
MAY_RAISE bool modules_push_built_in(lua_State *L, const char *name);
/* Pushes a chunk as a function. */
MAY_RAISE void modules_load_chunk(lua_State *L, const struct chunk *chunk);

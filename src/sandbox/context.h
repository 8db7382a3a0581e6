/* `ctx`, the second argument of a tool's `run`. */
#pragma once
#include "sandbox/raise.h"
#include <lua.h>

/* Pushes the part that is the same for every call. */
MAY_RAISE void context_push(lua_State *L);
/* Adds the running call's own values to the table on top. */
MAY_RAISE void context_fill(lua_State *L);

/* The `io_disabled_reason` that disables all I/O except ctx.call. */
extern const char context_indirect_io_reason[];

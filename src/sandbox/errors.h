/* Converts a call's error to the Lua table `{kind, message, status?, retryAfter?, data?}`, and
 * back. */
#pragma once
#include "core/call.h"
#include "sandbox/raise.h"
#include <lua.h>

/* Pushes `call->error` as a table. */
MAY_RAISE void errors_push(lua_State *L);
/* Associates `origin` with the table at `index`, an error or an envelope, until the run ends. */
MAY_RAISE void errors_set_origin(lua_State *L, int index, struct error_origin origin);
/* Returns the origin of the table at `index`; all zero if it has none. */
MAY_RAISE struct error_origin errors_get_origin(lua_State *L, int index);
/* The message handler of a run: records the error as the call's failure, and logs a traceback. */
MAY_RAISE int errors_record(lua_State *L);

/* Returns the current line in the script's own file, or 0. Does not allocate. */
int errors_get_script_line(lua_State *L);
/* Fails `call` with a stack overflow error. Returns false. */
bool errors_fail_overflow(struct call *call);

/* Helpers for bindings: the C functions that Lua can call.
 *
 * A binding checks its arguments, allocates from `binding_get_call(L)->arena`, and pushes its
 * results. That arena is emptied when the next binding starts, so nothing in it survives a call
 * back into Lua code. See also sandbox/raise.h. */
#pragma once
#include "core/log.h"
#include "sandbox/sandbox.h"
#include <lauxlib.h>

static inline struct call *binding_get_call(lua_State *L)
{
    return sandbox_from_state(L)->call;
}

/* As binding_get_call(), for a binding that does I/O. Raises an error while a file loads, and
 * inside store.update's function. */
MAY_RAISE struct call *binding_check_io(lua_State *L);
/* Raises `call->error` as a Lua error. */
MAY_RAISE int binding_raise(lua_State *L);
/* Sets `call->error`, and raises it. */
MAY_RAISE PRINTF_LIKE(3) int binding_fail(lua_State *L, enum error_kind kind, const char *format,
                                          ...);

/* Logs `message` for the running tool. `details` may be nullptr. */
void binding_log(lua_State *L, enum log_level level, const char *message, const char *details);

/* Replacements for lua_pushcfunction, luaL_setfuncs and luaL_newlib, which every binding must use:
 * they empty the arena and disable interruption on entry. */
MAY_RAISE void binding_push(lua_State *L, lua_CFunction function);
/* Pops a value, which `function` can read at BINDING_UPVALUE. */
MAY_RAISE void binding_push_with(lua_State *L, lua_CFunction function);
#define BINDING_UPVALUE lua_upvalueindex(2)
MAY_RAISE void binding_set_functions(lua_State *L, const luaL_Reg *functions);
MAY_RAISE int binding_new_module(lua_State *L, const luaL_Reg *functions);
/* Sets the metatable `name`, created on first use, on the top value. `methods` may be nullptr. */
MAY_RAISE void binding_set_class(lua_State *L, const char *name, const luaL_Reg *metamethods,
                                 const luaL_Reg *methods);

/* Pushes a standard library `function` that is safe to abort at any instruction. */
MAY_RAISE void binding_push_interruptible(lua_State *L, lua_CFunction function);

/* Returns the string at `index`. Raises an error for any other type, including a number. */
MAY_RAISE struct span binding_check_span(lua_State *L, int index);

MAY_RAISE static inline int binding_push_span(lua_State *L, struct span text)
{
    lua_pushlstring(L, text.data, text.len);
    return 1;
}

/* Sets a field of the table on top. A nullptr `text` is nil. */
MAY_RAISE static inline void binding_set_string(lua_State *L, const char *name, const char *text)
{
    lua_pushstring(L, text);
    lua_setfield(L, -2, name);
}

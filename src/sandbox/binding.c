#include "sandbox/binding.h"

#include "sandbox/errors.h"

MAY_RAISE struct call *binding_check_io(lua_State *L)
{
    const char *reason = sandbox_from_state(L)->io_disabled_reason;
    if (reason) {
        lua_Debug frame = {};
        if (lua_getstack(L, 0, &frame))
            lua_getinfo(L, "n", &frame);
        luaL_error(L, "%s cannot be used %s", frame.name ? frame.name : "this function", reason);
    }
    return binding_get_call(L);
}

MAY_RAISE int binding_raise(lua_State *L)
{
    errors_push(L);
    return lua_error(L);
}

MAY_RAISE int binding_fail(lua_State *L, enum error_kind kind, const char *format, ...)
{
    struct call *call = binding_get_call(L);
    va_list args;
    va_start(args, format);
    call->error =
        (struct call_error){.kind = kind, .message = arena_vformat(call->arena, format, args)};
    va_end(args);
    return binding_raise(L);
}

void binding_log(lua_State *L, enum log_level level, const char *message, const char *details)
{
    const struct call *call = binding_get_call(L);
    /* The event name is fixed, so that a tool's text cannot imitate a runtime event. */
    log_event(level, "a tool says", "text", message, "details", details, "tool",
              call->permissions ? call->permissions->tool : nullptr, "traceId", call->trace_id,
              nullptr);
}

MAY_RAISE static int call_wrapped_function(lua_State *L, bool is_interruptible)
{
    struct sandbox *sandbox = sandbox_from_state(L);
    sig_atomic_t was_interruptible = sandbox->interruptible;
    sandbox->interruptible = is_interruptible;
    if (!is_interruptible)
        arena_free(&sandbox->scratch);
    int results = lua_tocfunction(L, lua_upvalueindex(1))(L);
    sandbox->interruptible = was_interruptible;
    return results;
}

MAY_RAISE static int call_binding(lua_State *L)
{
    return call_wrapped_function(L, false);
}

MAY_RAISE static int call_interruptible(lua_State *L)
{
    return call_wrapped_function(L, true);
}

MAY_RAISE void binding_push(lua_State *L, lua_CFunction function)
{
    lua_pushcfunction(L, function);
    lua_pushcclosure(L, call_binding, 1);
}

MAY_RAISE void binding_push_with(lua_State *L, lua_CFunction function)
{
    lua_pushcfunction(L, function);
    lua_insert(L, -2);
    lua_pushcclosure(L, call_binding, 2);
}

MAY_RAISE void binding_push_interruptible(lua_State *L, lua_CFunction function)
{
    lua_pushcfunction(L, function);
    lua_pushcclosure(L, call_interruptible, 1);
}

MAY_RAISE void binding_set_functions(lua_State *L, const luaL_Reg *functions)
{
    for (; functions->name; functions++) {
        binding_push(L, functions->func);
        lua_setfield(L, -2, functions->name);
    }
}

MAY_RAISE int binding_new_module(lua_State *L, const luaL_Reg *functions)
{
    lua_newtable(L);
    binding_set_functions(L, functions);
    return 1;
}

MAY_RAISE void binding_set_class(lua_State *L, const char *name, const luaL_Reg *metamethods,
                                 const luaL_Reg *methods)
{
    if (luaL_newmetatable(L, name)) {
        binding_set_functions(L, metamethods);
        if (methods) {
            binding_new_module(L, methods);
            lua_setfield(L, -2, "__index");
        }
        binding_set_string(L, "__metatable", name);
    }
    lua_setmetatable(L, -2);
}

MAY_RAISE struct span binding_check_span(lua_State *L, int index)
{
    struct span text;
    luaL_checktype(L, index, LUA_TSTRING);
    text.data = lua_tolstring(L, index, &text.len);
    return text;
}

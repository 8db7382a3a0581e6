#include "sandbox/context.h"
#include "approval/request.h"
#include "sandbox/dispatcher.h"
#include "sandbox/value.h"
#include <math.h>

enum { MAX_SLEEP_S = 86400 };

const char context_indirect_io_reason[] =
    "in a prompt or a resource; use ctx.call with a read tool";

MAY_RAISE static int l_fail(lua_State *L)
{
    return binding_fail(L, ERROR_INVALID, "%s", binding_check_span(L, 1).data);
}

MAY_RAISE static int l_forbid(lua_State *L)
{
    return binding_fail(L, ERROR_FORBIDDEN, "%s", binding_check_span(L, 1).data);
}

MAY_RAISE static int l_call(lua_State *L) /* call(tool, args?) -> result */
{
    bool is_allowed = sandbox_from_state(L)->io_disabled_reason == context_indirect_io_reason;
    struct call *call = is_allowed ? binding_get_call(L) : binding_check_io(L);
    const char *tool = binding_check_span(L, 1).data;
    cJSON *args = lua_isnoneornil(L, 2) ? json_new_object(call->arena)
                                        : value_to_tree(L, 2, "the arguments", SECRETS_REJECT);
    struct span result;
    bool ok = call->dispatcher->invoke(&result, call, tool, args);
    if (call->approval_frame && call->approval_frame->hold)
        sandbox_exit(L);
    if (!ok)
        return binding_raise(L);
    value_push_json(L, result);
    return 1;
}

static int l_now(lua_State *L) /* seconds since 1970 */
{
    lua_pushnumber(L, (double)call_get_unix_ms(binding_get_call(L)) / 1000);
    return 1;
}

static int l_remaining(lua_State *L) /* seconds */
{
    lua_pushnumber(L, (double)call_get_remaining_ms(binding_get_call(L)) / 1000);
    return 1;
}

MAY_RAISE static int l_sleep(lua_State *L)
{
    value_coerce_float(L, 1);
    double seconds = luaL_checknumber(L, 1);
    luaL_argcheck(L, seconds >= 0, 1,
                  lua_pushfstring(L, "seconds must not be negative, received %f", seconds));
    if (!call_sleep(binding_check_io(L), (int64_t)ceil(fmin(seconds, MAX_SLEEP_S) * 1000)))
        return binding_raise(L);
    return 0;
}

MAY_RAISE static int l_progress(lua_State *L) /* progress(done, total?, message?) */
{
    struct call *call = binding_check_io(L);
    value_coerce_float(L, 1);
    value_coerce_float(L, 2);
    double done = luaL_checknumber(L, 1), total = luaL_optnumber(L, 2, -1);
    const char *message = luaL_optstring(L, 3, nullptr);
    luaL_argcheck(L, isfinite(done), 1,
                  lua_pushfstring(L, "done must be finite, received %f", done));
    luaL_argcheck(L, isfinite(total), 2,
                  lua_pushfstring(L, "total must be finite, received %f", total));
    if (call->hooks.on_progress)
        call->hooks.on_progress(call, done, total, message);
    return 0;
}

MAY_RAISE void context_push(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"fail", l_fail},   {"forbid", l_forbid},       {"call", l_call},         {"now", l_now},
        {"sleep", l_sleep}, {"remaining", l_remaining}, {"progress", l_progress}, {}};
    lua_createtable(L, 0, COUNT(functions) + 4);
    binding_set_functions(L, functions);
    value_push(L, binding_get_call(L)->permissions->settings);
    lua_setfield(L, -2, "settings");
}

MAY_RAISE void context_fill(lua_State *L)
{
    const struct call *call = binding_get_call(L);
    binding_set_string(L, "trace_id", call->trace_id);
    lua_createtable(L, 0, 3);
    binding_set_string(L, "name", call->caller->name);
    binding_set_string(L, "role", role_names[call->caller->role]);
    binding_set_string(L, "agent", call->caller->agent);
    value_push_json(L, call->caller->grant.data ? call->caller->grant : SPAN("{}"));
    lua_setfield(L, -2, "grant");
    if (call->caller->claims.data) {
        value_push_json(L, call->caller->claims);
        lua_setfield(L, -2, "claims");
    }
    lua_setfield(L, -2, "caller");
    lua_createtable(L, 0, (int)call->permissions->secret_count);
    for (size_t i = 0; i < call->permissions->secret_count; i++) {
        value_push_secret(L, span_from_string(call->permissions->secrets[i].value));
        lua_setfield(L, -2, call->permissions->secrets[i].name);
    }
    lua_setfield(L, -2, "secrets");
}

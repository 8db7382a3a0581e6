/* The approval module: holding the running call, and reading and deciding held calls. */
#include "approval/decision.h"
#include "approval/record.h"
#include "approval/request.h"
#include "sandbox/dispatcher.h"
#include "sandbox/options.h"
#include "json/write.h"

MAY_RAISE static int l_require(lua_State *L) /* require{reason, details?} */
{
    struct call *call = binding_check_io(L);
    struct options options =
        options_check(L, 1, (const char *const[]){"reason", "details", nullptr});
    const char *reason = options_get_string(options, "reason");
    const cJSON *details = options_get_json(options, "details");
    luaL_argcheck(L, reason && *reason, 1, "reason is required");
    luaL_argcheck(L, !details || cJSON_IsObject(details), 1, "details must be an object");
    if (!approval_require(call, reason, details) || call->approval_frame->reason)
        sandbox_exit(L);
    return 0;
}

static bool is_visible(const cJSON *record, const struct caller *caller)
{
    return record && (caller->role == ROLE_OPERATOR || approval_is_requester(record, caller));
}

MAY_RAISE static int push_record(lua_State *L, const cJSON *record)
{
    struct arena *arena = binding_get_call(L)->arena;
    if (!record)
        return binding_raise(L);
    value_push_json(L, json_print(arena, approval_build_public(arena, record)));
    return 1;
}

MAY_RAISE static int l_get(lua_State *L) /* get(id) -> record? */
{
    struct call *call = binding_check_io(L);
    cJSON *record;
    if (!approval_get(&record, call, binding_check_span(L, 1).data))
        return binding_raise(L);
    return is_visible(record, call->caller) ? push_record(L, record) : 0;
}

MAY_RAISE static int l_list(lua_State *L) /* list() -> records */
{
    struct call *call = binding_check_io(L);
    const struct caller *caller = call->caller;
    const cJSON *records =
        approval_list_open(call, caller->role == ROLE_OPERATOR ? nullptr : caller->name, false);
    if (!records)
        return binding_raise(L);
    cJSON *visible = json_new_array(call->arena);
    JSON_FOR_EACH (record, records)
        if (is_visible(record, caller))
            json_push(visible, approval_build_public(call->arena, record));
    value_push(L, visible);
    return 1;
}

MAY_RAISE static struct call *check_effect(lua_State *L, enum effect effect)
{
    struct call *call = binding_check_io(L);
    if (call->permissions->effect < effect)
        luaL_error(L, "this function needs a tool whose effect is %s", effect_names[effect]);
    return call;
}

MAY_RAISE static int l_approve(lua_State *L) /* approve(id) -> record */
{
    struct call *call = check_effect(L, EFFECT_ADMIN);
    return push_record(
        L, approval_approve(call, binding_check_span(L, 1).data, call->dispatcher->run_approved));
}

MAY_RAISE static int l_reject(lua_State *L) /* reject(id, note?) -> record */
{
    struct call *call = check_effect(L, EFFECT_ADMIN);
    return push_record(
        L, approval_reject(call, binding_check_span(L, 1).data, luaL_optstring(L, 2, nullptr)));
}

MAY_RAISE static int l_cancel(lua_State *L) /* cancel(id) -> record */
{
    struct call *call = check_effect(L, EFFECT_WRITE);
    return push_record(L, approval_cancel(call, binding_check_span(L, 1).data));
}

MAY_RAISE int module_approval(lua_State *L)
{
    static const luaL_Reg functions[] = {{"require", l_require},
                                         {"get", l_get},
                                         {"list", l_list},
                                         {"approve", l_approve},
                                         {"reject", l_reject},
                                         {"cancel", l_cancel},
                                         {}};
    return binding_new_module(L, functions);
}

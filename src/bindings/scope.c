/* The scope module: the checks of a tool's `scope` field, for ids that `run` finds itself. */
#include "gateway/scope.h"
#include "auth/freeze.h"
#include "sandbox/binding.h"
#include "sandbox/value.h"

MAY_RAISE static int check_entity(lua_State *L, enum scope_entity entity)
{
    struct call *call = binding_check_io(L);
    struct span id = lua_isnoneornil(L, 1) ? (struct span){} : binding_check_span(L, 1);
    /* The conversion keeps a NUL byte from truncating the id. */
    const char *text = id.data ? json_new_string_span(call->arena, id)->valuestring : nullptr;
    return scope_check_entity(call, entity, text) ? 0 : binding_raise(L);
}

MAY_RAISE static int l_check_wallet(lua_State *L) /* check_wallet(wallet_id) */
{
    return check_entity(L, SCOPE_WALLET);
}

MAY_RAISE static int l_check_agent(lua_State *L) /* check_agent(agent_id) */
{
    return check_entity(L, SCOPE_AGENT);
}

MAY_RAISE static int l_get_wallets(lua_State *L) /* get_wallets() -> wallet ids? */
{
    cJSON *wallet_ids;
    if (!scope_get_wallets(&wallet_ids, binding_check_io(L)))
        return binding_raise(L);
    if (wallet_ids)
        value_push(L, wallet_ids);
    else
        lua_pushnil(L);
    return 1;
}

MAY_RAISE static int l_is_frozen(lua_State *L) /* is_frozen() -> boolean */
{
    struct call *call = binding_check_io(L);
    bool is_operator = call->caller->role == ROLE_OPERATOR;
    const cJSON *freezes = is_operator ? nullptr : freeze_load(call);
    if (!freezes && !is_operator)
        return binding_raise(L);
    lua_pushboolean(L, freeze_find(freezes, call->caller) != nullptr);
    return 1;
}

MAY_RAISE int module_scope(lua_State *L)
{
    static const luaL_Reg functions[] = {{"check_wallet", l_check_wallet},
                                         {"check_agent", l_check_agent},
                                         {"get_wallets", l_get_wallets},
                                         {"is_frozen", l_is_frozen},
                                         {}};
    return binding_new_module(L, functions);
}

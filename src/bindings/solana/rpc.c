/* Bindings that send RPC requests. */
#include "base/os/clock.h"
#include "bindings/solana/helpers.h"
#include "solana/rpc/client.h"
#include <math.h>

enum { MAX_REQUESTS = 1000 };
constexpr int64_t END_OF_YEAR_9999 = 253'402'300'799;

/* Builds a request from the method at `index` and the params at `index + 1`. May raise. */
MAY_RAISE static struct rpc_request check_request(lua_State *L, int index)
{
    struct arena *arena = binding_get_call(L)->arena;
    struct span method = binding_check_span(L, index), params = SPAN("{}");
    if (!lua_isnil(L, index + 1)) {
        luaL_checktype(L, index + 1, LUA_TTABLE);
        params = value_to_json(L, index + 1, arena, "the params", SECRETS_REJECT);
    }
    return (struct rpc_request){
        .method = arena_copy(arena, method),
        .params = span_equals_string(params, "{}") ? nullptr : arena_copy(arena, params)};
}

MAY_RAISE static int l_rpc(lua_State *L) /* rpc(method, params?, timeout?) -> result */
{
    struct call *call = binding_check_io(L);
    lua_Number timeout_s = luaL_optnumber(L, 3, HUGE_VAL);
    luaL_argcheck(L, timeout_s > 0, 3, "timeout must be above 0 seconds");
    lua_settop(L, 2);
    struct rpc_request request = check_request(L, 1);
    int64_t call_deadline_ms = call->deadline_ms;
    lua_Number excess_ms = (lua_Number)call_get_remaining_ms(call) - timeout_s * 1000;
    if (excess_ms > 0)
        call->deadline_ms -= (int64_t)excess_ms;
    bool ok = rpc_perform(call, nullptr, &request, 1);
    call->deadline_ms = call_deadline_ms;
    if (!ok)
        return binding_raise(L);
    value_push_json(L, request.result);
    return 1;
}

MAY_RAISE static int l_all(lua_State *L) /* all{{method, params?}, ...} -> results */
{
    struct call *call = binding_check_io(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t count = lua_rawlen(L, 1);
    luaL_argcheck(L, count <= MAX_REQUESTS, 1, "at most 1000 requests at a time");
    struct rpc_request *requests = ARENA_NEW(call->arena, struct rpc_request, count);
    for (size_t i = 0; i < count; i++) {
        lua_settop(L, 1);
        luaL_argcheck(L,
                      lua_rawgeti(L, 1, (lua_Integer)i + 1) == LUA_TTABLE &&
                          lua_rawgeti(L, 2, 1) == LUA_TSTRING,
                      1, "each request must be {method, params}");
        lua_rawgeti(L, 2, 2);
        requests[i] = check_request(L, 3);
    }
    if (!rpc_perform(call, nullptr, requests, count))
        return binding_raise(L);
    solana_push_list(L, count);
    for (size_t i = 0; i < count; i++) {
        if (span_equals_string(requests[i].result, "null"))
            value_push_null(L);
        else
            value_push_json(L, requests[i].result);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

MAY_RAISE static int l_cluster(lua_State *L) /* cluster() -> name, genesis hash */
{
    struct cluster cluster;
    if (!rpc_get_cluster(&cluster, binding_check_io(L)))
        return binding_raise(L);
    lua_pushstring(L, cluster.name);
    lua_pushstring(L, cluster_get_reported_hash(&cluster));
    return 2;
}

MAY_RAISE static int l_airdrop(lua_State *L) /* airdrop(address, lamports) -> signature */
{
    struct call *call = binding_check_io(L);
    struct pubkey address = solana_check_key(L, 1, "address");
    struct signature signature;
    if (!rpc_request_airdrop(&signature, call, &address, value_check_amount(L, 2)))
        return binding_raise(L);
    lua_pushstring(L, signature_to_string(call->arena, &signature));
    return 1;
}

MAY_RAISE static int
l_format_time(lua_State *L) /* format_time(blockTime) -> "2027-01-05T07:57:43Z" */
{
    char text[CLOCK_STRING_SIZE];
    lua_Number seconds = luaL_checknumber(L, 1);
    luaL_argcheck(L, seconds >= 0 && seconds <= END_OF_YEAR_9999, 1, "out of range");
    memcpy(strchr(clock_format(text, (int64_t)seconds * 1000), '.'), "Z", sizeof "Z");
    lua_pushstring(L, text);
    return 1;
}

const luaL_Reg solana_rpc_functions[] = {
    {"rpc", l_rpc},
    {"all", l_all},
    {"cluster", l_cluster},
    {"airdrop", l_airdrop},
    {"format_time", l_format_time},
    {},
};

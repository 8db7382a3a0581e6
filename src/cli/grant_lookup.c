#include "cli/grant_lookup.h"
#include "gateway/gateway.h"
#include "solana/amount.h"
#include "solana/rpc/account.h"
#include "solana/token.h"

enum { HTTP_BAD_REQUEST = 400, HTTP_NOT_FOUND = 404 };

/* Returns the response's data for GET `path`, or nullptr if the call has failed. */
static cJSON *get_from_gateway(struct call *call, const char *path, const char *id)
{
    struct gateway_route route;
    struct exchange exchange;
    struct span data;
    struct json_error error;
    cJSON *args = json_new_object(call->arena);
    json_add_string(call->arena, args, "id", id);
    call->error = (struct call_error){};
    return !gateway_route_init(&route, SPAN("GET"), span_from_string(path)) &&
                   gateway_call(&data, &exchange, call, &route, args)
               ? json_parse_lenient(call->arena, data, &error)
               : nullptr;
}

static bool warn_unverified(struct call *call, const char *option, const char *value)
{
    command_fail("warning: --%s %s could not be verified: %s", option, value, call->error.message);
    call->error = (struct call_error){};
    return true;
}

/* `*entity` is nullptr if the gateway gave no definite response. */
static bool find_entity(const cJSON **entity, struct call *call, const char *option, const char *id)
{
    *entity = get_from_gateway(call, arena_format(call->arena, "/%ss/{id}", option), id);
    if (*entity)
        return true;
    if (call->error.status != HTTP_BAD_REQUEST && call->error.status != HTTP_NOT_FOUND)
        return warn_unverified(call, option, id);
    return call_fail(call, ERROR_INVALID, "--%s %s: the platform has no such %s; see %s.list",
                     option, id, option, option);
}

/* Adds {mint: decimals} to `mints` for each token that the wallet holds. */
static void add_wallet_mints(cJSON *mints, struct call *call, const char *wallet_id)
{
    const cJSON *balances =
        wallet_id ? get_from_gateway(call, "/wallets/{id}/tokens", wallet_id) : nullptr;
    JSON_FOR_EACH (token, json_get(balances, "tokens"))
        if (json_get_string(token, "mint") && json_get(token, "decimals"))
            json_add(mints, json_get_string(token, "mint"),
                     json_copy(call->arena, json_get(token, "decimals")));
}

static bool check_mint(struct call *call, const char *option, const cJSON *item, const cJSON *mints,
                       bool must_verify)
{
    const char *asset = json_get_string(item, "asset"), *amount = json_get_string(item, "amount");
    struct pubkey address;
    uint64_t decimals, units;
    if (!pubkey_parse(&address, span_from_string(asset)))
        return true;
    if (!json_to_unsigned(&decimals, json_get(mints, asset)) || decimals > AMOUNT_MAX_DECIMALS) {
        struct account account;
        struct mint mint;
        if (!accounts_fetch(&account, call, &address, 1, nullptr))
            return must_verify ? call_fail(call, ERROR_INVALID, "--%s %s could not be verified: %s",
                                           option, asset, call->error.message)
                               : warn_unverified(call, option, asset);
        if (!token_decode_mint(&mint, &account.owner, account.data))
            return call_fail(call, ERROR_INVALID,
                             "--%s %s: no wallet in the scope holds this asset, and it is not a "
                             "mint on the cluster of SOLANA_RPC_URL",
                             option, asset);
        decimals = mint.decimals;
    }
    const char *error = amount_parse(&units, span_from_string(amount), (unsigned)decimals);
    return !error || call_fail(call, ERROR_INVALID, "--%s %s: %s %s; the mint has %ju decimals",
                               option, asset, amount, error, (uintmax_t)decimals);
}

static bool has_mint(const cJSON *items)
{
    JSON_FOR_EACH (item, items)
        if (!json_member_equals(item, "asset", "SOL"))
            return true;
    return false;
}

bool grant_lookup_check(struct call *call, const cJSON *grant, const struct invocation *invocation)
{
    const cJSON *limits =
        command_get_option(invocation, "limit") ? json_get(grant, "limits") : nullptr;
    const cJSON *thresholds =
        command_get_option(invocation, "approve-above") ? json_get(grant, "approveAbove") : nullptr;
    const char *agent_id = json_get_string(grant, "agent");
    bool needs_mints = has_mint(limits) || has_mint(thresholds);
    if (!needs_mints && !command_get_option(invocation, "agent") &&
        !command_get_option(invocation, "wallet"))
        return true;
    cJSON *mints = json_new_object(call->arena);
    const cJSON *entity = nullptr;
    if (agent_id && !find_entity(&entity, call, "agent", agent_id))
        return false;
    if (needs_mints)
        add_wallet_mints(mints, call, json_get_string(entity, "walletId"));
    JSON_FOR_EACH (wallet_id, json_get(grant, "wallets")) {
        if (!find_entity(&entity, call, "wallet", wallet_id->valuestring))
            return false;
        if (needs_mints && entity)
            add_wallet_mints(mints, call, wallet_id->valuestring);
    }
    JSON_FOR_EACH (limit, limits)
        if (!check_mint(call, "limit", limit, mints, false))
            return false;
    /* With no limits, a threshold on the wrong mint would leave the right one unrestricted. */
    JSON_FOR_EACH (threshold, thresholds)
        if (!check_mint(call, "approve-above", threshold, mints, !json_get(grant, "limits")))
            return false;
    return true;
}

/* The primitives of the spending module: reserving against the caller's limits, and adding to the
 * running call's journal entry. lua/spending.lua builds the public functions on them. */
#include "auth/freeze.h"
#include "auth/identity.h"
#include "bindings/support/amount.h"
#include "bindings/support/journal_fields.h"
#include "journal/reservation.h"
#include "sandbox/options.h"
#include "solana/amount.h"
#include "solana/key.h"
#include "json/write.h"

enum { MAX_ASSETS = 16 };

MAY_RAISE static struct asset_amount check_asset_amount(lua_State *L, int index)
{
    struct options options =
        options_check(L, index, (const char *const[]){"asset", "amount", "decimals", nullptr});
    struct asset_amount amount = {.asset = options_get_string(options, "asset")};
    struct pubkey mint;
    bool is_sol = amount.asset && strcmp(amount.asset, "SOL") == 0;
    uint64_t decimals =
        is_sol ? SOL_DECIMALS : options_get_unsigned(options, "decimals", 0, UINT64_MAX);
    if (!is_sol &&
        (!pubkey_parse(&mint, span_from_string(amount.asset)) || decimals > AMOUNT_MAX_DECIMALS))
        luaL_error(L, "asset must be \"SOL\", or a mint's address with its decimals");
    options_push(options, "amount");
    amount.units = value_check_amount(L, -1);
    amount.decimals = (unsigned)decimals;
    lua_pop(L, 1);
    return amount;
}

MAY_RAISE static void read_amounts(struct reservation *reservation, lua_State *L,
                                   struct options options)
{
    if (options_push(options, "amounts") == LUA_TNIL)
        return;
    int list = lua_gettop(L);
    luaL_checktype(L, list, LUA_TTABLE);
    size_t count = lua_rawlen(L, list);
    luaL_argcheck(L, count <= MAX_ASSETS, 1, "amounts has more than 16 assets");
    struct asset_amount *amounts =
        ARENA_NEW(binding_get_call(L)->arena, struct asset_amount, count);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, list, (lua_Integer)i + 1);
        amounts[i] = check_asset_amount(L, lua_gettop(L));
        for (size_t j = 0; j < i; j++)
            luaL_argcheck(L, strcmp(amounts[i].asset, amounts[j].asset) != 0, 1,
                          "amounts has an asset twice");
        lua_pop(L, 1);
    }
    reservation->amounts = amounts;
    reservation->amount_count = count;
}

/* reserve{amounts?, fields?, idempotencyKey?, arguments?, identity?, checkOnly?} -> replayed entry?
 */
MAY_RAISE static int l_reserve(lua_State *L)
{
    static const char *const names[] = {"amounts",  "fields",    "idempotencyKey", "arguments",
                                        "identity", "checkOnly", nullptr};
    struct call *call = binding_check_io(L);
    struct options options = options_check(L, 1, names);
    struct reservation reservation = {.idempotency_key =
                                          options_get_string(options, "idempotencyKey"),
                                      .arguments = options_get_json(options, "arguments"),
                                      .identity = options_get_json(options, "identity")};
    luaL_argcheck(L, !reservation.idempotency_key || reservation.arguments, 1,
                  "idempotencyKey needs arguments");
    read_amounts(&reservation, L, options);
    if (options_push(options, "fields") != LUA_TNIL)
        reservation.fields = journal_fields_check(L, lua_gettop(L));
    cJSON *replay;
    bool is_check = options_get_boolean(options, "checkOnly", false);
    if (!(is_check ? reservation_check : reservation_create)(&replay, call, &reservation))
        return binding_raise(L);
    struct recorder *recorder = recorder_get_current(call);
    if (!replay && !is_check)
        recorder->gate.has_reservation = true;
    if (!replay)
        return 0;
    value_push(L, replay);
    return 1;
}

MAY_RAISE static struct recorder *check_recorder(lua_State *L)
{
    struct call *call = binding_check_io(L);
    struct recorder *recorder = recorder_get_current(call);
    if (!recorder || call->permissions->effect == EFFECT_READ)
        luaL_error(L, "a tool whose effect is read has no journal entry");
    return recorder;
}

MAY_RAISE static int l_record(lua_State *L) /* record(fields) */
{
    struct recorder *recorder = check_recorder(L);
    journal_entry_merge(recorder->changes, recorder->arena, journal_fields_check(L, 1));
    return 0;
}

MAY_RAISE static int l_get_entry_id(lua_State *L) /* get_entry_id() -> id */
{
    lua_pushstring(L, json_get_string(check_recorder(L)->entry, "id"));
    return 1;
}

MAY_RAISE static int l_get_limits(lua_State *L) /* get_limits({[mint] = decimals}?) -> limits */
{
    struct call *call = binding_check_io(L);
    lua_settop(L, 1);
    const cJSON *decimals = value_to_tree(L, 1, "decimals", SECRETS_REJECT);
    const cJSON *grant =
        call->caller->grant.data ? value_parse(L, call->caller->grant, false) : nullptr;
    const cJSON *limits = limits_describe(call, call->caller->name, grant, decimals);
    if (!limits)
        return binding_raise(L);
    value_push(L, limits);
    return 1;
}

/* Checks amounts that `call->caller` has already reserved against its current limits. */
static bool check_reserved_amounts(struct call *call, const struct reservation *reservation)
{
    for (size_t i = 0; i < reservation->amount_count; i++) {
        const struct asset_amount *amount = &reservation->amounts[i];
        struct usage usage;
        if (!usage_load(&usage, call, call->caller->name, amount->asset))
            return false;
        usage_settle(&usage, call->arena, amount->units, 0); /* or it would count twice */
        if (!limits_check(call, &usage, amount))
            return false;
    }
    return true;
}

/* check_requester(name, role, {amounts?}?) -> {name, role, grant}?
 * Raises unless the caller `name` may write now, and its limits allow the reserved `amounts`. A
 * caller with no token can only be frozen, and the result is nil. */
MAY_RAISE static int l_check_requester(lua_State *L)
{
    struct call *call = binding_check_io(L);
    struct reservation reservation = {};
    read_amounts(&reservation, L,
                 options_check_optional(L, 3, (const char *const[]){"amounts", nullptr}));
    if (call->caller->role != ROLE_OPERATOR)
        return binding_fail(L, ERROR_FORBIDDEN, "Only an operator can send a held transaction");
    struct caller requester = {.name = binding_check_span(L, 1).data, .role = ROLE_AGENT};
    if (span_equals_string(binding_check_span(L, 2), role_names[ROLE_OPERATOR]))
        requester.role = ROLE_OPERATOR;
    struct token_list list;
    if (!token_store_load(&list, call))
        return binding_raise(L);
    const struct token *token = token_list_find(&list, requester.name);
    for (size_t i = 0; !token && i < list.count; i++)
        if (strcmp(list.tokens[i].caller.name, requester.name) == 0)
            return binding_fail(L, ERROR_FORBIDDEN, "The token %s is revoked", requester.name);
    if (token)
        requester = token->caller;
    if (identity_is_name(requester.name)) {
        const cJSON *claims = identity_load_claims(call, requester.name);
        if (!claims || !identity_resolve(&requester, call, &list, claims))
            return binding_raise(L);
    }
    struct call child = call_create_child(call, call_get_remaining_ms(call));
    child.caller = &requester;
    if (freeze_check_write(&child) &&
        (!requester.token_key || check_reserved_amounts(&child, &reservation))) {
        if (!requester.token_key)
            return 0;
        cJSON *description = json_new_object(call->arena);
        json_add_string(call->arena, description, "name", requester.name);
        json_add_string(call->arena, description, "role", role_names[requester.role]);
        json_add(description, "grant",
                 requester.grant.data ? value_parse(L, requester.grant, false)
                                      : json_new_object(call->arena));
        value_push(L, description);
        return 1;
    }
    /* `unauthorized` would describe the approver's own credential. */
    enum error_kind kind = child.error.kind;
    return binding_fail(L, kind == ERROR_UNAUTHORIZED ? ERROR_FORBIDDEN : kind, "%s",
                        child.error.message);
}

MAY_RAISE int module_spending(lua_State *L)
{
    static const luaL_Reg functions[] = {{"reserve", l_reserve},
                                         {"record", l_record},
                                         {"get_entry_id", l_get_entry_id},
                                         {"get_limits", l_get_limits},
                                         {"check_requester", l_check_requester},
                                         {}};
    return binding_new_module(L, functions);
}

/* Bindings that read accounts, and decode mints and token accounts. */
#include "bindings/solana/helpers.h"
#include "sandbox/options.h"
#include "solana/amount.h"
#include "solana/rpc/lookup_table.h"
#include "solana/rpc/simulate.h"
#include "solana/rpc/token_accounts.h"
#include "solana/rpc/token_metadata.h"
#include "solana/token_extension.h"
#include "solana/ui_amount.h"

enum { MAX_ADDRESSES = 20000 };

MAY_RAISE static void set_extensions(lua_State *L, struct span extensions)
{
    if (!extensions.len)
        return;
    value_push(L, extensions_to_json(binding_get_call(L)->arena, extensions));
    lua_setfield(L, -2, "extensions");
}

MAY_RAISE static int l_decode_mint(lua_State *L) /* decode_mint(programId, data) -> mint or nil */
{
    struct pubkey program = solana_check_key(L, 1, "programId");
    struct mint mint;
    if (!token_decode_mint(&mint, &program, binding_check_span(L, 2)))
        return lua_pushnil(L), 1;
    lua_createtable(L, 0, 6);
    solana_set_key(L, "programId", &program);
    solana_set_amount(L, "supply", mint.supply);
    solana_set_integer(L, "decimals", mint.decimals);
    solana_set_key(L, "mintAuthority", mint.authority);
    solana_set_key(L, "freezeAuthority", mint.freeze_authority);
    set_extensions(L, mint.extensions);
    return 1;
}

/* Checks the arguments `programId` and `data`. May raise a Lua error. */
MAY_RAISE static struct mint check_mint(lua_State *L)
{
    struct pubkey program = solana_check_key(L, 1, "programId");
    struct mint mint;
    luaL_argcheck(L, token_decode_mint(&mint, &program, binding_check_span(L, 2)), 2,
                  "data is not a mint of programId");
    return mint;
}

/* format_ui_amount(programId, data, units, unixTime) -> text, multiplier; or nil */
MAY_RAISE static int l_format_ui_amount(lua_State *L)
{
    char text[UI_AMOUNT_STRING_SIZE];
    struct mint mint = check_mint(L);
    uint64_t units = value_check_amount(L, 3);
    int64_t unix_time = luaL_checkinteger(L, 4);
    if (!ui_amount_format(text, &mint, units, unix_time))
        return lua_pushnil(L), 1;
    lua_pushstring(L, text);
    lua_pushnumber(L, ui_amount_get_multiplier(&mint, unix_time));
    return 2;
}

/* format_change(before, after, decimals) -> base units, decimal; or nil */
MAY_RAISE static int l_format_change(lua_State *L)
{
    char text[AMOUNT_STRING_SIZE];
    uint64_t before = value_check_amount(L, 1);
    struct amount_change change = amount_compute_change(before, value_check_amount(L, 2));
    lua_Integer decimals = luaL_checkinteger(L, 3);
    luaL_argcheck(L, decimals >= 0 && decimals <= AMOUNT_MAX_DECIMALS, 3, "must be from 0 to 255");
    if (!change.units)
        return lua_pushnil(L), 1;
    const char *sign = change.is_decrease ? "-" : "";
    lua_pushfstring(L, "%s%s", sign, amount_format(text, change.units, 0));
    lua_pushfstring(L, "%s%s", sign, amount_format(text, change.units, (unsigned)decimals));
    return 2;
}

/* to_base_units(programId, data, uiUnits, unixTime) -> amount or nil */
MAY_RAISE static int l_to_base_units(lua_State *L)
{
    struct mint mint = check_mint(L);
    uint64_t units, ui_units = value_check_amount(L, 3);
    if (ui_amount_to_base_units(&units, &mint, ui_units, luaL_checkinteger(L, 4)))
        value_push_amount(L, units);
    else
        lua_pushnil(L);
    return 1;
}

MAY_RAISE static void push_token(lua_State *L, const struct token_account *token,
                                 const struct pubkey *program)
{
    lua_createtable(L, 0, 8);
    solana_set_key(L, "programId", program);
    solana_set_key(L, "mint", token->mint);
    solana_set_key(L, "owner", token->owner);
    solana_set_amount(L, "amount", token->amount);
    solana_set_boolean(L, "frozen", token->is_frozen);
    solana_set_boolean(L, "native", token->is_native);
    solana_set_key(L, "delegate", token->delegate);
    if (token->delegate)
        solana_set_amount(L, "delegatedAmount", token->delegated_amount);
    solana_set_key(L, "closeAuthority", token->close_authority);
    set_extensions(L, token->extensions);
}

MAY_RAISE static int
l_decode_token_account(lua_State *L) /* (programId, data) -> token account or nil */
{
    struct pubkey program = solana_check_key(L, 1, "programId");
    struct token_account token;
    if (token_decode_account(&token, &program, binding_check_span(L, 2)))
        push_token(L, &token, &program);
    else
        lua_pushnil(L);
    return 1;
}

MAY_RAISE static struct account_options read_account_options(lua_State *L)
{
    static const char *const names[] = {"commitment", "min_slot", "offset", "length", nullptr};
    struct options options = options_check_optional(L, 2, names);
    struct account_options result = {.commitment = options_get_span(options, "commitment").data,
                                     .min_slot = options_get_unsigned(options, "min_slot", 0, 0),
                                     .offset = options_get_unsigned(options, "offset", 0, 0),
                                     .length =
                                         options_get_unsigned(options, "length", 0, UINT32_MAX)};
    result.sliced = result.offset || result.length != UINT32_MAX;
    return result;
}

MAY_RAISE static void push_account(lua_State *L, const struct account *account)
{
    lua_createtable(L, 0, 8);
    solana_set_key(L, "address", &account->address);
    solana_set_integer(L, "slot", account->slot);
    solana_set_boolean(L, "exists", account->exists);
    solana_set_amount(L, "lamports", account->lamports);
    if (!account->exists)
        return;
    solana_set_key(L, "owner", &account->owner);
    solana_set_boolean(L, "executable", account->executable);
    solana_set_integer(L, "size", account->size);
    binding_push_span(L, account->data);
    lua_setfield(L, -2, "data");
}

/* Reads the list of addresses that is argument 1. */
MAY_RAISE static struct pubkey *check_addresses(lua_State *L, size_t *out_count)
{
    struct call *call = binding_get_call(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t count = *out_count = lua_rawlen(L, 1);
    luaL_argcheck(L, count <= MAX_ADDRESSES, 1, "at most 20000 addresses at a time");
    struct pubkey *addresses = ARENA_NEW(call->arena, struct pubkey, count);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i + 1);
        addresses[i] = solana_check_key(L, -1, arena_format(call->arena, "addresses[%zu]", i));
        lua_pop(L, 1);
    }
    return addresses;
}

MAY_RAISE static int l_accounts(lua_State *L) /* accounts(addresses, options?) */
{
    struct call *call = binding_check_io(L);
    size_t count;
    struct pubkey *addresses = check_addresses(L, &count);
    struct account_options options = read_account_options(L);
    struct account *accounts = ARENA_NEW(call->arena, struct account, count);
    if (!accounts_fetch(accounts, call, addresses, count, &options))
        return binding_raise(L);
    solana_push_list(L, count);
    for (size_t i = 0; i < count; i++) {
        push_account(L, &accounts[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

MAY_RAISE static int l_identify_tokens(lua_State *L) /* identify_tokens(mints) -> accounts */
{
    struct call *call = binding_check_io(L);
    size_t count;
    struct pubkey *mints = check_addresses(L, &count);
    struct account *accounts = ARENA_NEW(call->arena, struct account, count);
    struct token_identity *identities = ARENA_NEW(call->arena, struct token_identity, count);
    if (!token_metadata_fetch(identities, accounts, call, mints, count))
        return binding_raise(L);
    solana_push_list(L, count);
    for (size_t i = 0; i < count; i++) {
        push_account(L, &accounts[i]);
        value_push(L, token_identity_to_json(call->arena, &identities[i]));
        lua_setfield(L, -2, "token");
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

MAY_RAISE static void set_account(lua_State *L, const char *name, const struct account *account)
{
    if (!account)
        return;
    push_account(L, account);
    lua_setfield(L, -2, name);
}

MAY_RAISE static int
l_simulate_accounts(lua_State *L) /* simulate_accounts(bytes) -> changes or nil */
{
    struct call *call = binding_check_io(L);
    struct transaction transaction = solana_check_transaction(L, 1);
    struct rpc_simulation simulation;
    if (!lookup_table_fetch_keys(call, &transaction) ||
        !rpc_simulate(&simulation, call, &transaction, binding_check_span(L, 1)))
        return binding_raise(L);
    if (!simulation.ok)
        return lua_pushnil(L), 1;
    lua_newtable(L);
    for (size_t i = 0; i < simulation.change_count; i++) {
        const struct account_change *change = &simulation.changes[i];
        lua_createtable(L, 0, 3);
        set_account(L, "before", &change->before);
        set_account(L, "after", &change->after);
        set_account(L, "mint", change->mint);
        lua_rawseti(L, -2, (lua_Integer)change->key_index + 1);
    }
    return 1;
}

/* A wallet may own many token accounts, so only the requested page is converted to Lua. */
MAY_RAISE static int
l_token_accounts(lua_State *L) /* token_accounts(owner, options?) -> list, total */
{
    struct call *call = binding_check_io(L);
    struct pubkey mint, owner = solana_check_key(L, 1, "owner");
    static const char *const names[] = {"mint", "skip_empty", "offset", "limit", nullptr};
    struct options options = options_check_optional(L, 2, names);
    size_t offset = options_get_unsigned(options, "offset", 0, 0);
    size_t limit = options_get_unsigned(options, "limit", 0, SIZE_MAX);
    bool skip_empty = options_get_boolean(options, "skip_empty", false);
    bool has_mint = options_push(options, "mint") != LUA_TNIL;
    if (has_mint)
        mint = solana_check_key(L, -1, "mint");

    struct owned_token_account *token_accounts;
    size_t count, total = 0;
    if (!token_accounts_fetch(&token_accounts, &count, call, &owner, has_mint ? &mint : nullptr))
        return binding_raise(L);
    solana_push_list(L, 0);
    for (size_t i = 0; i < count; i++) {
        if ((skip_empty && !token_accounts[i].token.amount) || ++total <= offset ||
            total - offset > limit)
            continue;
        push_token(L, &token_accounts[i].token, &token_accounts[i].program);
        solana_set_key(L, "address", &token_accounts[i].address);
        lua_rawseti(L, -2, (lua_Integer)(total - offset));
    }
    lua_pushinteger(L, (lua_Integer)total);
    return 2;
}

const luaL_Reg solana_account_functions[] = {
    {"decode_mint", l_decode_mint},           {"decode_token_account", l_decode_token_account},
    {"format_ui_amount", l_format_ui_amount}, {"format_change", l_format_change},
    {"to_base_units", l_to_base_units},       {"accounts", l_accounts},
    {"identify_tokens", l_identify_tokens},   {"simulate_accounts", l_simulate_accounts},
    {"token_accounts", l_token_accounts},     {},
};

/* Bindings for the instructions and accounts of the native programs. */
#include "idl/native.h"
#include "bindings/solana/helpers.h"

MAY_RAISE static int push_decoded(lua_State *L, const cJSON *decoded)
{
    if (decoded)
        value_push(L, decoded);
    else
        lua_pushnil(L);
    return 1;
}

/* decode_instruction(programId, data, accounts?) */
MAY_RAISE static int l_decode_instruction(lua_State *L)
{
    struct arena *arena = binding_get_call(L)->arena;
    struct instruction instruction = {solana_check_key(L, 1, "programId"),
                                      .data = binding_check_span(L, 2)};
    const cJSON *accounts =
        lua_istable(L, 3) ? value_to_tree(L, 3, "the accounts", SECRETS_REJECT) : nullptr;
    JSON_FOR_EACH (account, accounts) {
        struct account_meta meta = {};
        /* An unresolved account of a lookup table has no address. */
        if (!pubkey_from_json(&meta.key,
                              cJSON_IsString(account) ? account : json_get(account, "pubkey")))
            meta.key = (struct pubkey){};
        ARENA_PUSH(arena, instruction.accounts, instruction.account_count) = meta;
    }
    return push_decoded(L, native_decode_instruction(arena, &instruction, NAME_STYLE_CANONICAL));
}

MAY_RAISE static int l_decode_account(lua_State *L) /* decode_account(owner, data) */
{
    struct pubkey owner = solana_check_key(L, 1, "owner");
    struct span data = binding_check_span(L, 2);
    return push_decoded(L, native_decode_account(binding_get_call(L)->arena, &owner, data));
}

MAY_RAISE static int l_build_instruction(lua_State *L) /* instruction(programId, name, values) */
{
    struct call *call = binding_get_call(L);
    struct pubkey program = solana_check_key(L, 1, "programId");
    const char *name = luaL_checkstring(L, 2);
    luaL_checktype(L, 3, LUA_TTABLE);
    const cJSON *values = value_to_tree(L, 3, "the values", SECRETS_REJECT);
    struct instruction instruction;
    if (!native_build_instruction(&instruction, call, &program, name, values))
        return binding_raise(L);
    value_push(L, instruction_to_json(call->arena, &instruction));
    return 1;
}

const luaL_Reg solana_native_functions[] = {
    {"decode_instruction", l_decode_instruction},
    {"decode_account", l_decode_account},
    {"instruction", l_build_instruction},
    {},
};

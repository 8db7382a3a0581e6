/* Bindings that decode and build transactions, and format their errors. */
#include "base/encoding.h"
#include "bindings/solana/helpers.h"
#include "sandbox/options.h"
#include "solana/message.h"
#include "solana/reserved.h"
#include "solana/rpc/lookup_table.h"
#include "solana/transaction_error.h"

MAY_RAISE static void push_account_meta(lua_State *L, const struct account_meta *meta,
                                        bool is_known)
{
    lua_createtable(L, 0, 3);
    solana_set_key(L, "pubkey", is_known ? &meta->key : nullptr);
    solana_set_boolean(L, "isSigner", meta->is_signer);
    solana_set_boolean(L, "isWritable",
                       meta->is_writable && !(is_known && address_is_reserved(&meta->key)));
}

MAY_RAISE static void push_accounts(lua_State *L, const struct transaction *transaction,
                                    bool loaded)
{
    solana_push_list(L, transaction->key_count);
    for (size_t i = 0; i < transaction->key_count; i++) {
        push_account_meta(L, &transaction->keys[i], loaded || i < transaction->static_count);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

/* `accounts` is the stack index of the transaction's account list, whose tables are shared. */
MAY_RAISE static void push_instruction(lua_State *L, const struct compiled_instruction *instruction,
                                       int accounts)
{
    lua_createtable(L, 0, 3);
    lua_rawgeti(L, accounts, instruction->program + 1);
    lua_getfield(L, -1, "pubkey");
    lua_setfield(L, -3, "programId");
    lua_pop(L, 1);
    solana_push_list(L, instruction->accounts.len);
    for (size_t i = 0; i < instruction->accounts.len; i++) {
        lua_rawgeti(L, accounts, (uint8_t)instruction->accounts.data[i] + 1);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "accounts");
    binding_set_string(L, "data", base64_encode(binding_get_call(L)->arena, instruction->data));
}

MAY_RAISE static void set_indexes(lua_State *L, const char *name, struct span indexes)
{
    solana_push_list(L, indexes.len);
    for (size_t i = 0; i < indexes.len; i++) {
        lua_pushinteger(L, (uint8_t)indexes.data[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, name);
}

MAY_RAISE static void set_lookups(lua_State *L, const struct transaction *transaction)
{
    solana_push_list(L, transaction->lookup_count);
    for (size_t i = 0; i < transaction->lookup_count; i++) {
        lua_createtable(L, 0, 3);
        solana_set_key(L, "table", transaction->lookups[i].table);
        set_indexes(L, "writable", transaction->lookups[i].writable);
        set_indexes(L, "readonly", transaction->lookups[i].readonly);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "lookups");
}

MAY_RAISE static void set_config(lua_State *L, const struct transaction_config *config)
{
    lua_createtable(L, 0, 4);
    if (config->has_priority_fee)
        solana_set_amount(L, "priorityFeeLamports", config->priority_fee);
    if (config->has_unit_limit)
        solana_set_integer(L, "computeUnitLimit", config->unit_limit);
    if (config->has_data_limit)
        solana_set_integer(L, "loadedAccountsDataSizeLimit", config->data_limit);
    if (config->has_heap_size)
        solana_set_integer(L, "heapSize", config->heap_size);
    lua_setfield(L, -2, "config");
}

MAY_RAISE static void set_signatures(lua_State *L, const struct transaction *transaction)
{
    solana_push_list(L, transaction->signer_count);
    for (size_t i = 0; i < transaction->signer_count; i++) {
        const struct signature *signature = &transaction->signatures[i];
        if (signature_is_blank(signature))
            lua_pushboolean(L, false);
        else
            lua_pushstring(L, signature_to_string(binding_get_call(L)->arena, signature));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "signatures");
}

MAY_RAISE static int push_transaction(lua_State *L, const struct transaction *transaction,
                                      bool loaded)
{
    static const char *const versions[] = {"legacy", "v0", "v1"};
    push_accounts(L, transaction, loaded);
    int accounts = lua_gettop(L);
    lua_createtable(L, 0, 7);
    lua_pushvalue(L, accounts);
    lua_setfield(L, -2, "accounts");
    binding_set_string(L, "version", versions[transaction->version - TRANSACTION_LEGACY]);
    binding_push_span(L, transaction->message);
    lua_setfield(L, -2, "message");
    solana_set_key(L, "blockhash", transaction->blockhash);
    set_signatures(L, transaction);
    solana_push_list(L, transaction->instruction_count);
    for (size_t i = 0; i < transaction->instruction_count; i++) {
        push_instruction(L, &transaction->instructions[i], accounts);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "instructions");
    if (transaction->version == TRANSACTION_V0)
        set_lookups(L, transaction);
    if (transaction->version == TRANSACTION_V1)
        set_config(L, &transaction->config);
    return 1;
}

MAY_RAISE static int
l_decode_transaction(lua_State *L) /* decode_transaction(bytes, loadedAddresses?) */
{
    struct transaction transaction = solana_check_transaction(L, 1);
    bool loaded = lua_istable(L, 2);
    if (loaded && !lookup_table_fill_keys(
                      &transaction, value_to_tree(L, 2, "the loaded addresses", SECRETS_REJECT)))
        return binding_fail(
            L, ERROR_UPSTREAM,
            "The Solana RPC's loadedAddresses do not match the transaction's lookups");
    return push_transaction(L, &transaction, loaded);
}

MAY_RAISE static int l_resolve_transaction(lua_State *L) /* resolve_transaction(bytes) */
{
    struct transaction transaction = solana_check_transaction(L, 1);
    if (!lookup_table_fetch_keys(binding_check_io(L), &transaction))
        return binding_raise(L);
    return push_transaction(L, &transaction, true);
}

MAY_RAISE static int
l_build_transaction(lua_State *L) /* build_transaction{payer, blockhash, instructions} */
{
    struct call *call = binding_get_call(L);
    struct options options =
        options_check(L, 1, (const char *const[]){"payer", "blockhash", "instructions", nullptr});
    options_push(options, "payer");
    options_push(options, "blockhash");
    options_push(options, "instructions");
    struct pubkey payer = solana_check_key(L, -3, "payer");
    struct pubkey blockhash = solana_check_key(L, -2, "blockhash");
    const cJSON *list = value_to_tree(L, lua_gettop(L), "instructions", SECRETS_REJECT);
    struct instruction *instructions;
    size_t count;
    if (!instructions_from_json(&instructions, &count, call, "instructions", list))
        return binding_raise(L);
    struct span serialized;
    const char *error_message =
        message_build(&serialized, call->arena, &payer, &blockhash, instructions, count);
    if (!error_message)
        return binding_push_span(L, serialized);
    return binding_fail(L, ERROR_INVALID, "A transaction of these instructions %s", error_message);
}

MAY_RAISE static int l_explain_error(lua_State *L) /* explain_error(err, logs?, bytes?) */
{
    lua_settop(L, 3);
    const cJSON *err = value_to_tree(L, 1, "the error", SECRETS_REJECT);
    const cJSON *logs =
        lua_istable(L, 2) ? value_to_tree(L, 2, "the logs", SECRETS_REJECT) : nullptr;
    struct transaction transaction =
        lua_isnil(L, 3) ? (struct transaction){} : solana_check_transaction(L, 3);
    struct transaction_error error =
        transaction_error_read(binding_get_call(L)->arena, err, logs, &transaction);
    lua_createtable(L, 0, 4);
    binding_set_string(L, "message", error.message);
    solana_set_key(L, "programId", error.has_program ? &error.program : nullptr);
    if (error.instruction >= 0)
        solana_set_integer(L, "instruction", (uint64_t)error.instruction);
    if (error.has_code)
        solana_set_integer(L, "code", error.code);
    return 1;
}

const luaL_Reg solana_transaction_functions[] = {
    {"decode_transaction", l_decode_transaction},
    {"resolve_transaction", l_resolve_transaction},
    {"build_transaction", l_build_transaction},
    {"explain_error", l_explain_error},
    {},
};

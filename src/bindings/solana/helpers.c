#include "bindings/solana/helpers.h"
#include "base/base58.h"

MAY_RAISE struct pubkey solana_check_key(lua_State *L, int index, const char *name)
{
    struct pubkey key;
    struct span text = {};
    if (lua_type(L, index) == LUA_TSTRING)
        text.data = lua_tolstring(L, index, &text.len);
    if (!pubkey_parse_argument(&key, binding_get_call(L), name, text))
        binding_raise(L);
    return key;
}

MAY_RAISE struct transaction solana_check_transaction(lua_State *L, int index)
{
    struct call *call = binding_get_call(L);
    struct transaction transaction;
    const char *error_message =
        transaction_decode(&transaction, call->arena, binding_check_span(L, index));
    if (error_message)
        binding_fail(L, ERROR_INVALID, "transaction %s", error_message);
    return transaction;
}

MAY_RAISE void solana_push_key(lua_State *L, const struct pubkey *key)
{
    char text[PUBKEY_STRING_SIZE];
    lua_pushlstring(L, text, base58_encode(text, pubkey_to_span(key)));
}

MAY_RAISE void solana_set_key(lua_State *L, const char *name, const struct pubkey *key)
{
    if (!key)
        return;
    solana_push_key(L, key);
    lua_setfield(L, -2, name);
}

MAY_RAISE void solana_set_boolean(lua_State *L, const char *name, bool value)
{
    lua_pushboolean(L, value);
    lua_setfield(L, -2, name);
}

MAY_RAISE void solana_set_integer(lua_State *L, const char *name, uint64_t value)
{
    if (value > LUA_MAXINTEGER)
        value_push_amount(L, value);
    else
        lua_pushinteger(L, (lua_Integer)value);
    lua_setfield(L, -2, name);
}

MAY_RAISE void solana_set_amount(lua_State *L, const char *name, uint64_t units)
{
    value_push_amount(L, units);
    lua_setfield(L, -2, name);
}

MAY_RAISE void solana_push_list(lua_State *L, size_t count)
{
    lua_createtable(L, (int)count, 0);
    if (!count)
        value_mark_array(L);
}

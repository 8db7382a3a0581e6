/* Shared helpers of the solana module, which definitions/solana.lua documents. */
#pragma once
#include "bindings/support/amount.h"
#include "solana/transaction.h"

extern const luaL_Reg solana_address_functions[], solana_transaction_functions[],
    solana_account_functions[], solana_native_functions[], solana_rpc_functions[];

/* Returns the address at `index`. Raises `invalid` for the argument `name` if it is malformed. */
MAY_RAISE struct pubkey solana_check_key(lua_State *L, int index, const char *name);
/* Decodes the serialized transaction at `index`. Raises `invalid` if it is malformed. */
MAY_RAISE struct transaction solana_check_transaction(lua_State *L, int index);
MAY_RAISE void solana_push_key(lua_State *L, const struct pubkey *key);

/* Setters for the field `name` of the table on top of the stack. A nullptr `key` sets nothing. */
MAY_RAISE void solana_set_key(lua_State *L, const char *name, const struct pubkey *key);
MAY_RAISE void solana_set_boolean(lua_State *L, const char *name, bool value);
MAY_RAISE void solana_set_integer(lua_State *L, const char *name, uint64_t value);
MAY_RAISE void solana_set_amount(lua_State *L, const char *name, uint64_t units);

/* Pushes an empty array with capacity for `count` items. */
MAY_RAISE void solana_push_list(lua_State *L, size_t count);

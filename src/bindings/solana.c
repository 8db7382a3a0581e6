/* The solana module: addresses, transactions, accounts and the RPC. See solana/ for the functions.
 */
#include "bindings/solana/helpers.h"
#include "core/settings.h"
#include "solana/programs.h"

MAY_RAISE int module_solana(lua_State *L)
{
    binding_new_module(L, solana_address_functions);
    binding_set_functions(L, solana_transaction_functions);
    binding_set_functions(L, solana_account_functions);
    binding_set_functions(L, solana_native_functions);
    binding_set_functions(L, solana_rpc_functions);
    solana_set_key(L, "SYSTEM_PROGRAM", &system_program);
    solana_set_key(L, "TOKEN_PROGRAM", &token_program);
    solana_set_key(L, "TOKEN_2022_PROGRAM", &token_2022_program);
    solana_set_key(L, "ASSOCIATED_TOKEN_PROGRAM", &associated_token_program);
    solana_set_key(L, "COMPUTE_BUDGET_PROGRAM", &compute_budget_program);
    solana_set_key(L, "MEMO_PROGRAM", &memo_program);
    solana_set_key(L, "STAKE_PROGRAM", &stake_program);
    binding_set_string(L, "SIGNER", settings.signer);
    return 1;
}

/* Warnings about the final state of an account, other than a loss of control, which account_diff.h
 * covers: a dangerous token, and SOL put into an account that the signer cannot withdraw from. No
 * I/O. */
#pragma once
#include "proposal/warning.h"
#include "solana/rpc/simulate.h"

void account_warnings_append(struct warning_list warnings, const struct pubkey *signer,
                             const struct account_change *change);
/* Warns if the accounts that `changes` create or extend for others need much rent in total. */
void account_warnings_check_rent(struct warning_list warnings, const struct pubkey *signer,
                                 const struct account_change *changes, size_t change_count);

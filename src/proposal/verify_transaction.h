/* Verifies that a signed transaction is equivalent to the reviewed one. No I/O; safe from any
 * thread.
 *
 * Wallets add a priority fee and Lighthouse assertions, which changes keys, indexes and the header,
 * so the bytes cannot be compared. Only those two additions are allowed. */
#pragma once
#include "solana/compute_budget.h"

/* The priority fee, in lamports, that a wallet may add. */
enum { WALLET_FEE_ALLOWANCE = 1000000 };

/* Returns nullptr if the transactions are equivalent, or else the difference, to append to "The
 * signed transaction". Loaded keys must be resolved. Does not verify signatures or the blockhash.
 */
[[nodiscard]] const char *verify_signed_transaction(struct arena *arena,
                                                    const struct transaction *reviewed,
                                                    const struct transaction *signed_transaction);

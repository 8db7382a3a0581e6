/* Simulates a transaction, and reads the state of each writable account before and after it. */
#pragma once
#include "solana/rpc/account.h"
#include "solana/token_identity.h"
#include "solana/transaction.h"

#define RENT_SYSVAR "SysvarRent111111111111111111111111111111111"

struct account_change {
    size_t key_index; /* in the transaction's keys */
    struct account before, after;
    const struct account *mint;  /* of a token account, otherwise nullptr; it may not exist */
    struct token_identity token; /* of a token account or a mint, for `with_display_data` */
    /* Balances that the simulation itself reported, which exclude other transactions. */
    bool has_tokens_before;
    uint64_t tokens_before;
    bool has_lamports_before; /* applies to `before.lamports` */
    /* Another transaction may have written the account between `before` and the simulation. */
    bool is_inexact;
};

struct rpc_simulation {
    /* The input: a transaction with its lookups resolved, and its bytes. */
    const struct transaction *transaction;
    struct span serialized;

    const cJSON *result;            /* the `value` of the simulateTransaction response */
    bool ok;                        /* `result.err` is null */
    struct account_change *changes; /* one for each writable account; none unless `ok` */
    size_t change_count;
    const struct account *clock; /* the Clock sysvar if Token-2022 is used, otherwise nullptr */
    const struct account *rent;  /* the Rent sysvar for `with_display_data`, otherwise nullptr */
};

struct rpc_simulate_options {
    /* If accounts were read at another slot than a simulation's, marks its changes as inexact
     * instead of retrying. */
    bool is_single_attempt;
    bool with_inner_instructions;
    bool with_display_data; /* reads token metadata and the Rent sysvar, in the same requests */
    struct rpc_request *concurrent_request; /* sent with the first attempt; may be nullptr */
};

/* Simulates each transaction on the current state, independently and concurrently. A failed
 * transaction sets its `ok` to false. Returns false and fails `call` only if a request failed. */
[[nodiscard]] bool rpc_simulate_all(struct rpc_simulation *simulations, size_t count,
                                    struct call *call, struct rpc_simulate_options options);
/* Simulates one transaction, with its inner instructions. */
[[nodiscard]] bool rpc_simulate(struct rpc_simulation *out, struct call *call,
                                const struct transaction *transaction, struct span serialized);

/* Returns the mint if the account is a token account before or after, otherwise nullptr. */
const struct pubkey *account_change_get_mint(const struct account_change *change);

/* The signer's operations: issue a transaction, submit it, or reject the proposal. The caller must
 * have authorized the signer, by the review URL's secret or by access to the store. Each function
 * fails `call` on an error, and updates `proposal` to match the store. */
#pragma once
#include "proposal/simulation.h"

/* Checks that `simulation` succeeds, and meets the rules for batches, one-time keys and bounds. */
[[nodiscard]] bool signing_check_simulation(struct call *call, const struct proposal *proposal,
                                            const struct simulation *simulation);
/* Checks that `proposal` is pending and on this cluster, that its program is unchanged, and a new
 * simulation. `simulation->summary` is nullptr if no simulation completed. */
[[nodiscard]] bool signing_check(struct simulation *simulation, struct call *call,
                                 const struct proposal *proposal);

/* The serialized transactions of a proposal: one, or those of a batch in order. */
struct transaction_list {
    struct span *items;
    size_t count;
};

/* Builds the unsigned transactions with a new blockhash, which it records. Call signing_check
 * first. */
[[nodiscard]] bool signing_issue(struct transaction_list *out, struct proposal *proposal,
                                 struct call *call, const struct simulation *simulation);

/* Verifies all signed transactions, adds the signatures of one-time keys, records them in one
 * commit, and then sends them. Returns true once they are recorded, even if a send fails;
 * resubmitting them returns true and changes nothing. On failure nothing was sent, and nothing will
 * be unless the error kind is `outcome_unknown`. */
[[nodiscard]] bool signing_submit(struct proposal *proposal, struct call *call,
                                  struct transaction_list transactions);

/* Sets the status to `rejected`. Idempotent. */
[[nodiscard]] bool signing_reject(struct proposal *proposal, struct call *call, const char *reason);

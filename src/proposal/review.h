/* The review that a signer sees. All its text is generated and sanitized here; the page and the
 * terminal only lay it out. It has the members of proposal_build_summary, and:
 *
 *   signable, obstacle?  Whether it can be signed now; and if it is pending, why not
 *   unavailable?         The obstacle is a failure of the RPC node or the store
 *   caller               Who created it
 *   facts                [{label, text}]
 *   outcome?             {title, payment, nextStep}, once it is not pending
 *   summary              See summary.h. Once ended, what landed, read from the chain
 *   warnings, changes    See warning.h and account_diff.h. Empty once not pending
 *   outlook              Differs whenever the changes or the warnings do
 *   alarmDigest          Differs whenever the warnings, or the changes with `alarm`, do
 *   instructions         [{program, programName?, name?, namedBy?, data,
 *                          args: [{label, text, untrusted?}],
 *                          accounts: [{pubkey, name?, rights}]}]; `namedBy` if unverified.
 *                        Each has its `index` in its transaction, and in a batch `transaction`.
 *                        `fails` marks the one at which the simulation fails
 *   claims, logs         [{label, text}] and [text]: untrusted text, to display separately */
#pragma once
#include "proposal/signing.h"

/* Returns the review. Never fails `call`: an error is reported in `obstacle`. */
cJSON *review_create(struct call *call, const struct proposal *proposal);
/* Returns the review, and sets `unsigned_transactions`, which is empty if it is not signable. */
cJSON *review_create_for_signing(struct transaction_list *unsigned_transactions, struct call *call,
                                 struct proposal *proposal);

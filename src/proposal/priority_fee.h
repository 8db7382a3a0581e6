/* The default priority fee of a new proposal. */
#pragma once
#include "proposal/simulation.h"

enum { MAX_PRIORITY_FEE = 10000000 }; /* in lamports, for the option `priorityFee` */

/* Returns the request for recent fees on the accounts that `proposal` writes. */
struct rpc_request priority_fee_create_request(struct arena *arena,
                                               const struct proposal *proposal);
/* Sets the fee of each part, in `simulation` and in `proposal`, from the response to `request`.
 * Sets none that does not fit in its transaction, or that the signer cannot pay. */
void priority_fee_set_default(struct proposal *proposal, struct simulation *simulation,
                              struct arena *arena, const struct rpc_request *request);

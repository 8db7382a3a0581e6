/* Sends a submitted proposal's transaction, and records its outcome. All state is in the store, so
 * any process can resume. Only the recorded bytes are sent, and they can land at most once. */
#pragma once
#include "proposal/record.h"
#include "solana/rpc/client.h"

enum { CONFIRMATION_TIMEOUT_MS = 10000 };

/* Sends the transaction for the first time, and queries its status on `node`. Never fails `call`:
 * later polls retry. */
void confirmation_begin(struct proposal *proposal, struct call *call, struct rpc_node *node);

/* If `proposal` is submitted, queries its status, and records the outcome or resends it. While it
 * stays submitted, `error` has the last send's error, or states that the outcome is unverifiable.
 * RPC requests use `child_call`, and their failure leaves `proposal` unchanged. Returns false and
 * fails `call` only on a store error. */
[[nodiscard]] bool confirmation_advance(struct proposal *proposal, struct call *call,
                                        struct call *child_call);
/* Runs confirmation_advance with a child call of at most CONFIRMATION_TIMEOUT_MS. */
[[nodiscard]] bool confirmation_poll(struct proposal *proposal, struct call *call);

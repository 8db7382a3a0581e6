/* Reserves part of the gateway's rate limit for operators and for solua's own requests, by
 * limiting the requests of all callers below operator together. Safe from any thread.
 *
 * Replicas share a sliding window in the store, because the phase of the gateway's fixed window is
 * unknown. Each process takes short leases of several requests from it. While the store is
 * unavailable, a process counts on its own copy of the window. */
#pragma once
#include "net/exchange.h"

/* Counts `count` requests of `call`, or fails it as `rate_limited`. */
[[nodiscard]] bool gateway_rate_limit_acquire(struct call *call, size_t count);

/* Requests the gateway's /health into `exchange`, and learns the limit from the response. */
void gateway_fetch_health(struct exchange *exchange, struct call *call);
/* Returns whether the gateway has reported a limit, or SOLUA_GATEWAY_RATE sets one. */
bool gateway_has_rate_limit();

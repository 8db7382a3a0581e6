/* The trust boundary for gateway responses, which no tool can bypass. */
#pragma once
#include "net/exchange.h"

/* Returns the response body of `exchange`, NUL-terminated, with these changes at every depth except
 * inside an `intent`:
 * - `rpcUrl` is removed, and a URL in an error or a health report is reduced to its origin.
 * - Below operator, the transaction's bytes are removed.
 * - A transaction record whose status cannot be trusted gets the status `outcome_unknown`.
 * A body that needs no change, or is no JSON object, is returned without a copy. */
struct span gateway_sanitize_response(struct call *call, const struct exchange *exchange);

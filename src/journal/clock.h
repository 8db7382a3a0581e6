/* The clock of spending limits. It reads the wall clock once for each boot of a host, and from then
 * on counts elapsed time alone, so a change of the wall clock frees no allowance. */
#pragma once
#include "core/call.h"

/* Sets the clock of this boot back to the gateway's, if it is ahead of that. Does nothing once the
 * gateway has responded, or if the store has no other boot whose usage the error could free. Call
 * it before a limit check, outside a transaction. It never fails `call`. */
void spending_clock_verify(const struct call *call);

/* Sets `*now_ms`, which approximates Unix time. May run inside a transaction. */
[[nodiscard]] bool spending_clock_read(int64_t *now_ms, struct call *call);

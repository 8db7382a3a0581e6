/* Ring buffers of recent calls and of totals per interval, for the console. Thread-safe. */
#pragma once
#include "core/call.h"

/* `target` is not copied, so it must never be freed. `reason` may be nullptr. A background call is
 * ignored. */
void recent_calls_add(const struct call *call, const char *target, const char *reason,
                      int64_t duration_us);

/* [{time, what, caller?, role?, outcome, reason?, us, traceId, nested?}], newest first.
 * Below operator, `caller` gets only its own. */
void recent_calls_write(struct buffer *out, const struct caller *caller, bool only_failures);
/* {stepSeconds, steps: [{calls, errors, totalUs}]}, oldest first, up to the step now running. */
void recent_calls_write_history(struct buffer *out);

/* The webhook events of proposals. */
#pragma once
#include "proposal/record.h"

/* As store_put, for the `entry` of a new or ended `proposal`, with its event in the same
 * transaction. */
[[nodiscard]] enum store_result proposal_put_with_event(struct call *call, const char *namespace,
                                                        const struct store_entry *entry,
                                                        int64_t ttl_ms,
                                                        const struct proposal *proposal);
/* Ends some of the pending proposals that have expired, which no caller may read again. */
void proposal_expire_due(struct call *call);

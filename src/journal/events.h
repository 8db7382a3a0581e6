/* The webhook events that derive from the journal and from limits. */
#pragma once
#include "core/call.h"
#include "json/json.h"

/* Returns whether `name` is one of the fields that describe a payment in an event. */
bool journal_is_payment_field(const char *name);

/* Inside a transaction: queues the events for the change from `previous`, which may be nullptr, to
 * `entry`. */
[[nodiscard]] bool journal_append_events(struct call *call, const cJSON *previous,
                                         const cJSON *entry);
/* Inside a transaction: queues approval.pending or approval.ended. `source` has approvalId, caller,
 * tool and status, and may have reason, expiresAt, decidedBy and the fields of a payment. */
[[nodiscard]] bool journal_append_approval_event(struct call *call, const cJSON *source,
                                                 bool is_pending);
/* Queues limit.reached if `call->error` is a rejection by a limit: once an hour for each limit. */
void journal_report_limit(const struct call *call);

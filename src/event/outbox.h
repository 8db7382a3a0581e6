/* The durable queue of events for the webhook. Every process appends to it, whatever its settings,
 * and any server with SOLUA_WEBHOOK_URL delivers from it. */
#pragma once
#include "store/store.h"
#include "json/json.h"

struct event {
    const char *type; /* such as "approval.pending" */
    const char *text; /* one sentence; it is escaped here */
    /* The members of `source` that `fields` names become the event's data. */
    const cJSON *source;
    const char *const *fields; /* ends with nullptr */
};

/* Inside the transaction of the change that it reports: queues `event`. */
[[nodiscard]] bool outbox_append(struct call *call, const struct event *event);
/* Queues `event` in a transaction of its own, unless one with the same `key` was queued within
 * `interval_ms`. Logs a failure, and leaves `call->error` unchanged. */
void outbox_append_throttled(const struct call *call, const struct event *event, const char *key,
                             int64_t interval_ms);

struct outbox_item {
    struct store_entry stored;
    cJSON *record;
    const char *id;
    struct span payload;
    uint64_t created_ms, attempt_count;
};

/* Leases the event that has been due longest, for `lease_ms`, after which it is due again. Sets
 * `out->id` to nullptr if none is due. */
[[nodiscard]] bool outbox_lease(struct outbox_item *out, struct call *call, int64_t lease_ms);
/* Makes the leased `item` due after `delay_ms`. */
[[nodiscard]] bool outbox_reschedule(struct outbox_item *item, struct call *call, int64_t delay_ms);
[[nodiscard]] bool outbox_remove(struct outbox_item *item, struct call *call);

/* The one transaction before a payment: it checks the idempotency key, duplicates and the caller's
 * limits, reserves the amounts, and stores the journal entry. */
#pragma once
#include "journal/limits.h"
#include "journal/recorder.h"

struct reservation {
    const cJSON *fields; /* added to the entry; may be nullptr */
    const struct asset_amount *amounts;
    size_t amount_count;
    const char *idempotency_key; /* may be nullptr */
    const cJSON *arguments;      /* must be equal in every call with that key */
    const cJSON *identity;       /* equal for duplicate payments; nullptr for no detection */
    /* If set, an earlier entry with the same identity is a duplicate only if this agrees. It runs
     * inside the transaction. */
    bool (*check_relevant)(bool *is_relevant, struct call *call, const cJSON *entry);
};

/* Reserves for the running tool, which may have one set of amounts and one key. If an earlier call
 * of this caller has the same key, it reserves nothing, waits until that call has ended, and sets
 * `*replay` to its entry. If it fails as `duplicate`, `*replay` is the earlier entry. Otherwise it
 * is nullptr. */
[[nodiscard]] bool reservation_create(cJSON **replay, struct call *call,
                                      const struct reservation *reservation);
/* Makes the same checks, and stores nothing. */
[[nodiscard]] bool reservation_check(cJSON **replay, struct call *call,
                                     const struct reservation *reservation);

/* Returns whether the call of `entry` has neither ended nor passed its deadline. */
bool reservation_is_running(const struct call *call, const cJSON *entry);

/* What one caller has reserved and spent of one asset, in base units. It is one store entry of
 * bounded size, so a limit check costs the same whatever the size of the journal.
 *
 * A reservation counts until it is settled. An outflow counts from its settlement, which is never
 * before the funds left, and its time is only ever rounded up. So no allowance is freed early. */
#pragma once
#include "store/store.h"

struct usage_bucket {
    int64_t time_ms; /* on the spending clock */
    uint64_t units;
};

struct usage {
    const char *key;
    int64_t now_ms;
    uint64_t reserved_units;
    struct usage_bucket *buckets; /* oldest first */
    size_t bucket_count;
};

[[nodiscard]] bool usage_load(struct usage *out, struct call *call, const char *caller_name,
                              const char *asset);
/* Call it inside the transaction that loaded `usage`. */
[[nodiscard]] bool usage_save(const struct usage *usage, struct call *call);

/* Replaces a reservation of `reserved_units` by an outflow of `outflow_units`. */
void usage_settle(struct usage *usage, struct arena *arena, uint64_t reserved_units,
                  uint64_t outflow_units);
/* Returns the reservations plus the outflows of the last `window_ms`. */
uint64_t usage_get_total(const struct usage *usage, int64_t window_ms);
/* Returns the time until that total is at most `max_units`, or -1 if reservations exceed it. */
int64_t usage_get_wait_ms(const struct usage *usage, int64_t window_ms, uint64_t max_units);

static inline uint64_t usage_add_saturating(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

#include "journal/usage.h"
#include "journal/clock.h"
#include "solana/byte_reader.h"

#define NAMESPACE "spending-usage"

constexpr int64_t MINUTE_MS = 60'000;
constexpr int64_t HOUR_MS = 60 * MINUTE_MS;
constexpr int64_t DAY_MS = 24 * HOUR_MS;
constexpr int64_t RETENTION_MS = 30 * DAY_MS;

/* A bucket gets coarser only once it has left each shorter window for good. */
static int64_t round_up_time(int64_t time_ms, int64_t now_ms)
{
    int64_t age_ms = now_ms - time_ms;
    int64_t step_ms = age_ms > DAY_MS + 3 * HOUR_MS       ? 3 * HOUR_MS
                      : age_ms > HOUR_MS + 15 * MINUTE_MS ? 15 * MINUTE_MS
                                                          : MINUTE_MS;
    return (time_ms + step_ms - 1) / step_ms * step_ms;
}

static void append_outflow(struct usage *usage, struct arena *arena, int64_t time_ms,
                           uint64_t units)
{
    struct usage_bucket *last =
        usage->bucket_count ? &usage->buckets[usage->bucket_count - 1] : nullptr;
    time_ms = round_up_time(time_ms, usage->now_ms);
    if (last && last->time_ms >= time_ms)
        last->units = usage_add_saturating(last->units, units);
    else if (units && usage->now_ms - time_ms < RETENTION_MS)
        ARENA_PUSH(arena, usage->buckets, usage->bucket_count) =
            (struct usage_bucket){time_ms, units};
}

/* The stored value is little-endian u64s: the reserved units, then each bucket's time and units. */
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

bool usage_load(struct usage *out, struct call *call, const char *caller_name, const char *asset)
{
    struct store_entry entry;
    *out = (struct usage){.key = arena_format(call->arena, "%s/%s", caller_name, asset)};
    if (!spending_clock_read(&out->now_ms, call) || !store_get(&entry, call, NAMESPACE, out->key))
        return false;
    if (!entry.value.data)
        return true;
    size_t bytes = entry.value.len - sizeof(uint64_t);
    bool is_valid = entry.value.len % sizeof(struct usage_bucket) == sizeof(uint64_t);
    if (is_valid) {
        out->reserved_units = read_le(entry.value.data, sizeof(uint64_t));
        out->bucket_count = bytes / sizeof(struct usage_bucket);
        out->buckets = (void *)arena_copy(call->arena, span_skip(entry.value, sizeof(uint64_t)));
    }
    for (size_t i = 0; i < out->bucket_count; i++)
        is_valid &= (uint64_t)out->buckets[i].time_ms <= INT64_MAX / 2;
    return is_valid ||
           call_fail(call, ERROR_UNREACHABLE, "The stored usage of %s is corrupt", out->key);
}

bool usage_save(const struct usage *usage, struct call *call)
{
    struct buffer value = {.arena = call->arena};
    buffer_append_le(&value, usage->reserved_units, sizeof(uint64_t));
    buffer_append(&value, (struct span){(const char *)usage->buckets,
                                        usage->bucket_count * sizeof *usage->buckets});
    return store_set(call, NAMESPACE, usage->key, buffer_to_span(&value), 0);
}

void usage_settle(struct usage *usage, struct arena *arena, uint64_t reserved_units,
                  uint64_t outflow_units)
{
    usage->reserved_units -=
        reserved_units < usage->reserved_units ? reserved_units : usage->reserved_units;
    const struct usage previous = *usage;
    usage->buckets = nullptr;
    usage->bucket_count = 0;
    for (size_t i = 0; i < previous.bucket_count; i++)
        append_outflow(usage, arena, previous.buckets[i].time_ms, previous.buckets[i].units);
    append_outflow(usage, arena, usage->now_ms, outflow_units);
}

uint64_t usage_get_total(const struct usage *usage, int64_t window_ms)
{
    uint64_t total = usage->reserved_units;
    for (size_t i = 0; i < usage->bucket_count; i++)
        if (usage->buckets[i].time_ms + window_ms > usage->now_ms)
            total = usage_add_saturating(total, usage->buckets[i].units);
    return total;
}

int64_t usage_get_wait_ms(const struct usage *usage, int64_t window_ms, uint64_t max_units)
{
    uint64_t total = usage->reserved_units;
    if (total > max_units)
        return -1;
    for (size_t i = usage->bucket_count; i-- > 0;) {
        int64_t wait_ms = usage->buckets[i].time_ms + window_ms - usage->now_ms;
        total = usage_add_saturating(total, usage->buckets[i].units);
        if (wait_ms > 0 && total > max_units)
            return wait_ms;
    }
    return 0;
}

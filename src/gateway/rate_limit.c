#include "gateway/rate_limit.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/settings.h"
#include "gateway/upstream.h"
#include "net/http.h"
#include "store/store.h"
#include "json/write.h"
#include <pthread.h>

#define NAMESPACE "gateway"
#define KEY "rate"

enum {
    PLATFORM_DEFAULT_LIMIT = 120,
    /* With fewer requests in the window, the limit is not worth a request to /health. */
    PROBE_THRESHOLD = 20,
    PROBE_INTERVAL_MS = 60'000,
    RETRY_INTERVAL_MS = 5000,
    TIMEOUT_MS = 1000,
    LEASE_MS = 5000,
    /* A lease counts until a full window after its last use, plus rounding and clock skew. */
    WINDOW_S = 60 + LEASE_MS / 1000 + 2,
    BUCKET_COUNT = 128,
    MAX_ATTEMPTS = 16
};

/* Request counts, by the Unix second at which they stop counting. */
struct window {
    struct bucket {
        uint64_t expires_at_s, count;
    } buckets[BUCKET_COUNT];
};

static _Atomic uint64_t learned_limit = PLATFORM_DEFAULT_LIMIT; /* 0 for none */
static _Atomic int64_t next_probe_ms;                           /* 0 before the first probe */

static struct {
    pthread_mutex_t lock;
    struct window window; /* as last read, with this process's leases */
    uint64_t lease_size, remaining;
    int64_t lease_expires_at_ms, store_retry_at_ms;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_automatic()
{
    return settings.gateway_rate == SETTING_UNSET;
}

static uint64_t get_limit()
{
    return is_automatic() ? learned_limit : settings.gateway_rate;
}

static bool is_probe_due()
{
    return is_automatic() && next_probe_ms && clock_get_monotonic_ms() >= next_probe_ms;
}

bool gateway_has_rate_limit()
{
    return get_limit() && (!is_automatic() || next_probe_ms);
}

void gateway_fetch_health(struct exchange *exchange, struct call *call)
{
    *exchange =
        (struct exchange){.upstream = &gateway_upstream,
                          .method = "GET",
                          .capture_headers = true,
                          .url = arena_format(call->arena, "%s/health", settings.api_base_url)};
    http_perform(call, exchange, 1);
    /* These statuses come from a proxy, and do not describe the gateway. */
    bool is_unavailable = exchange->transport_status != EXCHANGE_COMPLETED ||
                          exchange->status == 429 ||
                          (exchange->status >= 502 && exchange->status <= 504);
    if (!is_unavailable) {
        struct span auth = json_find_member(exchange->response_body, "auth");
        uint64_t limit;
        bool has_limit = string_to_unsigned(&limit, json_find_member(auth, "rateLimitPerMinute"));
        learned_limit = has_limit && limit <= UINT32_MAX ? limit : 0;
    }
    next_probe_ms =
        clock_get_monotonic_ms() + (is_unavailable ? RETRY_INTERVAL_MS : PROBE_INTERVAL_MS);
}

static void probe_limit(const struct call *call)
{
    struct call child = call_create_child(call, TIMEOUT_MS);
    /* Callers that had no limit do not wait for the response. */
    next_probe_ms = clock_get_monotonic_ms() + RETRY_INTERVAL_MS;
    gateway_fetch_health(&(struct exchange){}, &child);
}

/* Returns the count that expires at `second`, which the caller may change. */
static uint64_t *get_bucket(struct window *window, uint64_t second)
{
    struct bucket *bucket = &window->buckets[second % BUCKET_COUNT];
    if (bucket->expires_at_s != second)
        *bucket = (struct bucket){.expires_at_s = second};
    return &bucket->count;
}

static uint64_t get_used_count(uint64_t now_s)
{
    uint64_t used_count = 0;
    for (uint64_t second = now_s + 1; second < now_s + BUCKET_COUNT; second++)
        used_count += *get_bucket(&state.window, second);
    return used_count;
}

/* Merges the stored window, {second: count}, into the local one. */
static bool load_window(struct store_entry *entry, struct call *call, uint64_t now_s)
{
    if (!store_get(entry, call, NAMESPACE, KEY))
        return false;
    const cJSON *stored =
        entry->value.data ? json_parse_lenient(call->arena, entry->value, &(struct json_error){})
                          : nullptr;
    JSON_FOR_EACH (item, stored) {
        uint64_t second, count;
        if (!string_to_unsigned(&second, span_from_string(item->string)) || second <= now_s ||
            second >= now_s + BUCKET_COUNT || !json_to_unsigned(&count, item) || count > UINT32_MAX)
            continue;
        uint64_t *local_count = get_bucket(&state.window, second);
        *local_count = count > *local_count ? count : *local_count;
    }
    return true;
}

static enum store_result save_window(struct store_entry *entry, struct call *call,
                                     struct window *window, uint64_t now_s)
{
    cJSON *stored = json_new_object(call->arena);
    for (uint64_t second = now_s + 1; second < now_s + BUCKET_COUNT; second++)
        if (*get_bucket(window, second))
            json_add(stored, arena_format(call->arena, "%ju", (uintmax_t)second),
                     json_new_unsigned(call->arena, *get_bucket(window, second)));
    entry->key = KEY;
    entry->value = json_print(call->arena, stored);
    return store_put(call, NAMESPACE, entry, BUCKET_COUNT * 1000);
}

/* A call that has sent a write may go further, to read the outcome, and background work and an
 * operator's `lowPriority` tools further still. The last sixth is for operators alone. */
static uint64_t get_quota(const struct call *call)
{
    uint64_t limit = get_limit();
    if (call->caller->role == ROLE_OPERATOR)
        return limit * 5 / 6;
    return call->write_tracker.write_count ? limit * 3 / 4 : limit * 2 / 3;
}

/* Fails `call` if the local window, which never exceeds the shared one, lacks `count` requests. */
static bool check_capacity(struct call *call, uint64_t count, uint64_t now_s)
{
    uint64_t quota = get_quota(call), used_count = get_used_count(now_s);
    unsigned wait_s = 0;
    while (used_count + count > quota && wait_s < BUCKET_COUNT - 1)
        used_count -= *get_bucket(&state.window, now_s + ++wait_s);
    if (!wait_s)
        return true;
    call_fail(call, ERROR_RATE_LIMITED,
              "Callers below operator and low-priority work have used their %ju of the gateway's "
              "%ju requests a minute "
              "(SOLUA_GATEWAY_RATE); the request was not sent. Retry after %u s",
              (uintmax_t)quota, (uintmax_t)get_limit(), wait_s);
    call->error.retry_after_s = wait_s;
    return false;
}

/* A lease that was used up doubles, so that the requests lost to expiry stay below those sent. */
static uint64_t get_lease_size(const struct call *call, uint64_t count, uint64_t now_s)
{
    uint64_t quota = get_quota(call), available = quota - get_used_count(now_s);
    bool is_busy = clock_get_monotonic_ms() < state.lease_expires_at_ms;
    /* Any caller may use the remainder of a lease, so a higher quota must leave none. */
    bool has_priority = call->write_tracker.write_count || call->caller->role == ROLE_OPERATOR;
    uint64_t size = is_busy && !has_priority ? state.lease_size * 2 : 0;
    size = size > quota / 8 ? quota / 8 : size;
    size = size > available ? available : size;
    return size < count ? count : size;
}

/* Adds at least `count` to `state.remaining`, or fails `call`. */
static bool extend_lease(struct call *call, uint64_t count)
{
    struct call child = call_create_child(call, TIMEOUT_MS);
    uint64_t now_s = (uint64_t)clock_get_unix_ms() / 1000, size = count;
    bool is_limit_assumed = is_automatic() && !next_probe_ms;
    if (!is_limit_assumed && !check_capacity(call, count, now_s))
        return false;
    enum store_result result = STORE_CONFLICT;
    bool uses_store = clock_get_monotonic_ms() >= state.store_retry_at_ms;
    for (int attempt = 1; result == STORE_CONFLICT; attempt++) {
        struct store_entry entry;
        bool is_loaded = uses_store && attempt < MAX_ATTEMPTS && load_window(&entry, &child, now_s);
        if (is_limit_assumed && !next_probe_ms && get_used_count(now_s) + count > PROBE_THRESHOLD)
            probe_limit(call);
        if (!get_limit())
            break;
        if (!check_capacity(call, count, now_s))
            return false;
        struct window window = state.window;
        size = get_lease_size(call, count, now_s);
        *get_bucket(&window, now_s + WINDOW_S) += size;
        result = is_loaded ? save_window(&entry, &child, &window, now_s) : STORE_FAILED;
        if (result != STORE_CONFLICT)
            state.window = window;
    }
    int64_t now_ms = clock_get_monotonic_ms();
    if (result == STORE_FAILED && uses_store)
        state.store_retry_at_ms = now_ms + RETRY_INTERVAL_MS;
    state.remaining += size;
    state.lease_size = size;
    state.lease_expires_at_ms = now_ms + LEASE_MS;
    return true;
}

static bool may_use_reserve(const struct call *call)
{
    return call->caller->role == ROLE_OPERATOR && !call->caller->is_background &&
           !(call->permissions && call->permissions->is_low_priority);
}

bool gateway_rate_limit_acquire(struct call *call, size_t count)
{
    if (!call->caller || may_use_reserve(call) || call_get_environment(call)->transport ||
        (!get_limit() && !is_probe_due()))
        return true;
    pthread_mutex_lock(&state.lock);
    if (is_probe_due())
        probe_limit(call);
    if (clock_get_monotonic_ms() >= state.lease_expires_at_ms)
        state.remaining = 0;
    bool ok =
        !get_limit() || state.remaining >= count || extend_lease(call, count - state.remaining);
    if (ok)
        state.remaining -= count < state.remaining ? count : state.remaining;
    pthread_mutex_unlock(&state.lock);
    return ok;
}

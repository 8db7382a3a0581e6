#include "net/upstream.h"
#include "base/arena.h"
#include "core/fair_share.h"
#include "core/settings.h"
#include "net/exchange.h"
#include <pthread.h>

enum { MAX_UPSTREAMS = 128 };

/* The list is append-only with atomic links, so that readers take no lock. */
static struct {
    pthread_mutex_t lock;
    struct upstream *_Atomic first;
    struct arena arena;
    size_t tool_declared_count;
} registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct upstream *upstream_get_by_name(const char *name)
{
    pthread_mutex_lock(&registry.lock);
    struct upstream *upstream = registry.first;
    while (upstream && upstream->next && strcmp(upstream->name, name) != 0)
        upstream = upstream->next;
    if (!upstream ||
        (strcmp(upstream->name, name) != 0 && registry.tool_declared_count < MAX_UPSTREAMS)) {
        upstream = ARENA_NEW(&registry.arena, struct upstream, 1);
        upstream->name = ++registry.tool_declared_count < MAX_UPSTREAMS
                             ? arena_copy_string(&registry.arena, name)
                             : "the upstream";
        upstream->is_tool_declared = true;
        upstream_add(upstream);
    }
    pthread_mutex_unlock(&registry.lock);
    return upstream;
}

void upstream_add(struct upstream *upstream)
{
    struct upstream *_Atomic *link = &registry.first;
    while (*link)
        link = &(*link)->next;
    *link = upstream;
}

const struct upstream *upstream_get_first()
{
    return registry.first;
}

bool upstream_is_visible_to(const struct upstream *upstream, const struct caller *caller)
{
    return !upstream->is_tool_declared || caller->role == ROLE_OPERATOR;
}

bool upstream_acquire_slot(struct upstream *upstream)
{
    if (fair_share_is_allowed(atomic_fetch_add(&upstream->in_flight_count, 1),
                              (unsigned)settings.workers * 3 / 4))
        return true;
    upstream_release_slot(upstream);
    return false;
}

void upstream_release_slot(struct upstream *upstream)
{
    atomic_fetch_sub(&upstream->in_flight_count, 1);
}

static const char *get_error_message(const struct exchange *exchange)
{
    if (exchange->transport_status == EXCHANGE_COMPLETED)
        return exchange->status >= 500 ? "The upstream responded with a 5xx status" : nullptr;
    return exchange->transport_status == EXCHANGE_CONNECTION_FAILED ? exchange->error_message
                                                                    : "The request timed out";
}

void upstream_record_exchange(const struct exchange *exchange)
{
    /* Any other status has a local cause, and does not indicate the upstream's health. */
    if (exchange->transport_status != EXCHANGE_COMPLETED &&
        exchange->transport_status != EXCHANGE_CONNECTION_FAILED &&
        exchange->transport_status != EXCHANGE_TIMED_OUT)
        return;
    struct upstream *upstream = exchange->upstream;
    const char *error_message = get_error_message(exchange);
    histogram_record(&upstream->durations, exchange->duration_us);
    if (error_message)
        upstream->error_count++;
    upstream->error_message = error_message;
    upstream->has_completed_request = true;
}

/* Upstream services, each with a concurrency limit and metrics. Safe from any thread. */
#pragma once
#include "base/histogram.h"
#include "base/span.h"

struct call;
struct caller;
struct exchange;

struct upstream {
    const char *name; /* for messages, such as "the gateway"; never a URL that may contain a key */
    bool is_tool_declared; /* a host that a tool declared, named by its origin */
    /* If not nullptr, returns the body that replaces that of each response. */
    struct span (*sanitize_response)(struct call *call, const struct exchange *exchange);
    /* If not nullptr, counts `count` requests before they are sent, or fails `call`. */
    bool (*acquire_requests)(struct call *call, size_t count);
    atomic_uint in_flight_count;
    atomic_bool is_http_1; /* its latest HTTPS response did not use HTTP/2 */

    struct histogram durations;
    _Atomic uint64_t error_count;
    atomic_bool has_completed_request; /* at least one request has finished */
    const char *_Atomic error_message; /* of the latest request, or nullptr */
    struct upstream *_Atomic next;
};

/* Returns the upstream `name`, which is created on first use and never freed. Beyond a fixed count,
 * all further names share one upstream. */
struct upstream *upstream_get_by_name(const char *name);
/* Registers `upstream`, which must never be freed. Call it before any thread starts. */
void upstream_add(struct upstream *upstream);

/* Returns false if three quarters of SOLUA_WORKERS are already waiting on `upstream`, unless
 * core/fair_share.h lets the caller exceed that. */
[[nodiscard]] bool upstream_acquire_slot(struct upstream *upstream);
void upstream_release_slot(struct upstream *upstream);

/* Adds the finished `exchange` to the metrics and health of its upstream. */
void upstream_record_exchange(const struct exchange *exchange);
/* Returns whether `caller` may see `upstream`. Only an operator sees the hosts that tools declare.
 */
bool upstream_is_visible_to(const struct upstream *upstream, const struct caller *caller);
/* Returns the first registered upstream; `next` links the others. */
const struct upstream *upstream_get_first();

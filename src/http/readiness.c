#include "http/readiness.h"
#include "base/os/clock.h"
#include "core/settings.h"
#include "gateway/gateway.h"
#include "gateway/rate_limit.h"
#include "gateway/scope_probe.h"
#include "gateway/upstream.h"
#include "net/http.h"
#include "solana/rpc/client.h"
#include "store/store.h"
#include "json/write.h"
#include <pthread.h>
#include <stdio.h>

enum { PROBE_TIMEOUT_MS = 1500, CACHE_TTL_MS = 5000, ACCEPTED_KEY_TTL_MS = 60'000 };

static void check_gateway_key(struct call *call)
{
    /* The probe counts against the gateway's rate limit, and /ready needs no credential. */
    static int64_t accepted_until_ms;
    if (gateway_has_rate_limit() && clock_get_monotonic_ms() < accepted_until_ms)
        return;
    int status = gateway_probe_scopes(call);
    if (status && status != 401 && status != 403)
        accepted_until_ms = clock_get_monotonic_ms() + ACCEPTED_KEY_TTL_MS;
    if (status == 401 || status == 403)
        call_fail(call, ERROR_UPSTREAM, "It rejects API_KEY%s with HTTP %d",
                  status == 403 ? " or TENANT_ID" : "", status);
}

static const char *probe_gateway(struct call *call)
{
    struct exchange exchange;
    gateway_fetch_health(&exchange, call);
    if (!exchange_check_response(call, &exchange))
        return nullptr;
    if (exchange.status == 200)
        check_gateway_key(call);
    else
        call_fail(call, ERROR_UPSTREAM, "Its /health responded with HTTP %d", exchange.status);
    return nullptr;
}

static const char *probe_rpc(struct call *call)
{
    struct cluster cluster;
    return rpc_pin_node(&cluster, call) ? cluster.name : nullptr;
}

static const char *probe_store(struct call *call)
{
    struct store_health health;
    return store_check(&health, call, false) ? health.kind : nullptr;
}

static struct probe {
    const char *name;
    const char *(*run)(struct call *call); /* fails `call`, or returns an optional detail */
    bool up;
    const char *detail;
} probes[] = {{.name = "the gateway", .run = probe_gateway},
              {.name = "the Solana RPC", .run = probe_rpc},
              {.name = "the store", .run = probe_store}};

static struct {
    pthread_mutex_t lock;
    struct arena arena;
    int64_t expires_at_ms;
} latest = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void run_probes()
{
    arena_free(&latest.arena);
    for (struct probe *probe = probes; probe < probes + COUNT(probes); probe++) {
        struct arena scratch = {};
        struct call call = {.arena = &scratch,
                            .trace_id = "readiness",
                            .deadline_ms = clock_get_monotonic_ms() + PROBE_TIMEOUT_MS};
        const char *detail = probe->run(&call);
        probe->up = call.error.kind == ERROR_NONE;
        detail = probe->up ? detail : call.error.message;
        probe->detail = arena_copy_string(&latest.arena, detail);
        arena_free(&scratch);
    }
    latest.expires_at_ms = clock_get_monotonic_ms() + CACHE_TTL_MS;
}

static bool is_probed(const struct upstream *upstream)
{
    return upstream == &gateway_upstream || upstream == rpc_get_single_upstream();
}

static void write_state(struct buffer *out, const struct caller *caller, const char *name, bool up,
                        const char *detail)
{
    json_write_comma(out);
    buffer_append_byte(out, '{');
    json_write_string_member(out, "name", name);
    json_write_string_member(out, "state", up ? "up" : "down");
    json_write_string_member(out, "detail", caller->role == ROLE_OPERATOR ? detail : nullptr);
    buffer_append_byte(out, '}');
}

void readiness_write_upstreams(struct buffer *out, const struct caller *caller)
{
    buffer_append_byte(out, '[');
    pthread_mutex_lock(&latest.lock);
    if (clock_get_monotonic_ms() >= latest.expires_at_ms)
        run_probes();
    for (const struct probe *probe = probes; probe < probes + COUNT(probes); probe++)
        write_state(out, caller, probe->name, probe->up, probe->detail);
    pthread_mutex_unlock(&latest.lock);
    for (const struct upstream *upstream = upstream_get_first(); upstream;
         upstream = upstream->next) {
        const char *error_message = upstream->error_message;
        if (upstream->has_completed_request && !is_probed(upstream) &&
            upstream_is_visible_to(upstream, caller))
            write_state(out, caller, upstream->name, !error_message, error_message);
    }
    buffer_append_byte(out, ']');
}

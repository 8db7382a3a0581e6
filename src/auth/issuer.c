#include "auth/issuer.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/log.h"
#include "core/periodic_task.h"
#include "core/settings.h"
#include "net/http.h"
#include "net/url.h"

enum { FETCH_TIMEOUT_MS = 5000, REFRESH_INTERVAL_MS = 300'000, RETRY_INTERVAL_MS = 10'000 };
/* A token bucket for the refreshes that requests cause. */
enum { DEMAND_BURST = 3, DEMAND_INTERVAL_MS = 10'000 };

static struct upstream upstream = {.name = "the identity provider"};
static struct periodic_task refresher = PERIODIC_TASK_INITIALIZER;

static pthread_rwlock_t keys_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static struct jwk_set keys;
static _Atomic uint64_t generation; /* 0 until the first successful refresh */

static struct {
    pthread_mutex_t lock;
    pthread_cond_t finished;
    uint64_t started_count, finished_count, requested_count; /* of refreshes */
    int64_t bucket_full_at_ms;
    unsigned waiter_count;
} demand = {.lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};

static bool is_on_loopback(struct arena *arena, const char *url)
{
    const char *origin = url_get_origin(arena, url, nullptr);
    return origin &&
           url_host_is_loopback(span_from_range(strstr(origin, "://") + 3, strrchr(origin, ':')));
}

/* A proxy would carry a plain request off this machine. */
static bool is_secure_url(struct arena *arena, const char *url)
{
    return span_starts_with(span_from_string(url_get_origin(arena, url, nullptr)), "https://") ||
           (is_on_loopback(arena, url) && is_on_loopback(arena, settings.oidc_issuer) &&
            (!settings.proxy || is_on_loopback(arena, settings.proxy)));
}

const char *issuer_check_settings(struct arena *arena)
{
    const char *issuer = settings.oidc_issuer;
    if (!issuer)
        return settings.oidc_audience || settings.oidc_scopes
                   ? "SOLUA_OIDC_AUDIENCE and SOLUA_OIDC_SCOPES need SOLUA_OIDC_ISSUER"
                   : nullptr;
    if (!strstr(issuer, "://") || !is_secure_url(arena, issuer) || strpbrk(issuer, " ?#"))
        return "SOLUA_OIDC_ISSUER must be an https:// URL with no query; http:// is allowed only "
               "on loopback";
    if (settings.allow_anonymous)
        return "SOLUA_OIDC_ISSUER cannot be combined with SOLUA_ALLOW_ANONYMOUS: a client signs in "
               "only after a 401";
    if (!settings.public_url && !url_host_is_loopback(span_from_string(settings.bind)))
        return "SOLUA_OIDC_ISSUER needs SOLUA_PUBLIC_URL when SOLUA_BIND is not on loopback";
    return settings.oidc_scopes && strpbrk(settings.oidc_scopes, "\"\\,")
               ? "SOLUA_OIDC_SCOPES must be scope names separated by spaces"
               : nullptr;
}

static const cJSON *fetch_json(struct call *call, const char *url)
{
    struct exchange exchange = {.upstream = &upstream, .method = "GET", .url = url};
    exchange_add_header(&exchange, call->arena, "accept", "application/json");
    exchange_add_header(&exchange, call->arena, "user-agent", "solua/" SOLUA_VERSION);
    http_perform(call, &exchange, 1);
    if (!exchange_check_response(call, &exchange))
        return nullptr;
    const cJSON *json = json_parse_lenient(call->arena, exchange.response_body, nullptr);
    if (exchange.status == 200 && cJSON_IsObject(json))
        return json;
    call_fail(call, ERROR_UPSTREAM, "Expected a JSON object from %s; received HTTP status %d",
              string_format_excerpt(call->arena, span_from_string(url), 300), exchange.status);
    return nullptr;
}

/* Tries OpenID Connect discovery, and then RFC 8414. */
static const cJSON *fetch_metadata(struct call *call)
{
    struct span issuer = span_from_string(settings.oidc_issuer);
    issuer.len -= span_ends_with(issuer, "/");
    const char *base = arena_copy(call->arena, issuer);
    const char *path = strchrnul(strstr(base, "://") + 3, '/');
    const cJSON *metadata =
        fetch_json(call, arena_format(call->arena, "%s/.well-known/openid-configuration", base));
    if (metadata || call->error.kind != ERROR_UPSTREAM)
        return metadata;
    struct call_error first_error = call->error;
    metadata =
        fetch_json(call, arena_format(call->arena, "%.*s/.well-known/oauth-authorization-server%s",
                                      (int)(path - base), base, path));
    call->error = metadata ? (struct call_error){} : first_error;
    return metadata;
}

bool issuer_fetch_keys(struct jwk_set *set, struct call *call)
{
    const cJSON *metadata = fetch_metadata(call);
    if (!metadata)
        return false;
    const char *url = json_get_string(metadata, "jwks_uri");
    const char *issuer = json_get_string(metadata, "issuer");
    if (!json_member_equals(metadata, "issuer", settings.oidc_issuer))
        return call_fail(
            call, ERROR_UPSTREAM,
            "The identity provider's issuer is \"%s\", and SOLUA_OIDC_ISSUER must equal it exactly",
            string_format_excerpt(call->arena, span_from_string(issuer ? issuer : ""), 300));
    if (!url || !is_secure_url(call->arena, url))
        return call_fail(call, ERROR_UPSTREAM,
                         "The identity provider's jwks_uri is missing, or is not an https:// URL");
    const cJSON *document = fetch_json(call, url);
    return document &&
           (jwk_set_parse(set, document) ||
            call_fail(call, ERROR_UPSTREAM, "The identity provider's JWKS has no `keys` array"));
}

static bool refresh_keys()
{
    static bool has_failed;
    struct arena arena = {};
    struct call *call = periodic_task_reset_call(&refresher, &arena, FETCH_TIMEOUT_MS);
    struct jwk_set set = {};
    bool ok = issuer_fetch_keys(&set, call);
    if (ok) {
        pthread_rwlock_wrlock(&keys_lock);
        struct jwk_set previous = keys;
        keys = set;
        generation++;
        pthread_rwlock_unlock(&keys_lock);
        jwk_set_free(&previous);
    }
    if (ok && has_failed)
        log_event(LOG_INFO, "the identity provider's keys can be fetched again", nullptr);
    else if (!ok && !has_failed && !call->cancelled)
        log_event(LOG_ERROR, "cannot fetch the identity provider's keys; cached ones still work",
                  "reason", call->error.message, nullptr);
    has_failed = !ok;
    arena_free(&arena);
    return ok;
}

static void *run_refresher_thread(void *)
{
    bool ok;
    do {
        pthread_mutex_lock(&demand.lock);
        demand.started_count++;
        pthread_mutex_unlock(&demand.lock);
        ok = refresh_keys();
        pthread_mutex_lock(&demand.lock);
        demand.finished_count++;
        pthread_cond_broadcast(&demand.finished);
        pthread_mutex_unlock(&demand.lock);
    } while (periodic_task_wait(&refresher, ok ? REFRESH_INTERVAL_MS : RETRY_INTERVAL_MS));
    return nullptr;
}

const char *issuer_start()
{
    refresher.call.trace_id = "oidc";
    return !settings.oidc_issuer || periodic_task_start(&refresher, run_refresher_thread)
               ? nullptr
               : "Cannot start the thread that fetches the identity provider's keys";
}

void issuer_stop()
{
    periodic_task_stop(&refresher);
}

/* Call it with `demand.lock` locked. A refresh in progress may have read the old keys. */
static void request_refresh()
{
    int64_t now_ms = clock_get_monotonic_ms();
    int64_t full_at_ms = demand.bucket_full_at_ms > now_ms ? demand.bucket_full_at_ms : now_ms;
    if (demand.requested_count > demand.started_count ||
        full_at_ms - now_ms > (int64_t)(DEMAND_BURST - 1) * DEMAND_INTERVAL_MS)
        return;
    demand.bucket_full_at_ms = full_at_ms + DEMAND_INTERVAL_MS;
    demand.requested_count = demand.started_count + 1;
    periodic_task_wake(&refresher);
}

/* Returns false, without waiting, if a quarter of the workers already wait. */
static bool wait_for_refresh()
{
    struct timespec deadline = clock_get_deadline(CLOCK_MONOTONIC, FETCH_TIMEOUT_MS);
    pthread_mutex_lock(&demand.lock);
    request_refresh();
    uint64_t target_count = demand.requested_count;
    bool may_wait = ++demand.waiter_count <= settings.workers / 4;
    for (bool timed_out = false; may_wait && !timed_out && demand.finished_count < target_count;)
        timed_out =
            pthread_cond_clockwait(&demand.finished, &demand.lock, CLOCK_MONOTONIC, &deadline) != 0;
    demand.waiter_count--;
    may_wait |= demand.finished_count >= target_count;
    pthread_mutex_unlock(&demand.lock);
    return may_wait;
}

static bool verify_with_cached_keys(const struct jwt *jwt)
{
    pthread_rwlock_rdlock(&keys_lock);
    bool is_valid =
        jwk_set_verify(&keys, jwt->algorithm, jwt->key_id, jwt->signed_bytes, jwt->signature);
    pthread_rwlock_unlock(&keys_lock);
    return is_valid;
}

bool issuer_verify_signature(struct call *call, const struct jwt *jwt)
{
    uint64_t initial_generation = generation;
    if (verify_with_cached_keys(jwt))
        return true;
    bool has_waited = wait_for_refresh();
    if (generation != initial_generation && verify_with_cached_keys(jwt))
        return true;
    /* After a 401, the client would discard a token that may be valid. */
    if (!generation || !has_waited)
        return call_fail(call, ERROR_BUSY,
                         "The identity provider's keys have not been fetched; nothing was done, so "
                         "try again shortly");
    return call_fail(call, ERROR_UNAUTHORIZED,
                     "The access token is invalid: no key of the issuer verifies its signature");
}

uint64_t issuer_get_generation()
{
    return generation;
}

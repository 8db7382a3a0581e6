#include "event/webhook.h"
#include "base/encoding.h"
#include "core/log.h"
#include "core/periodic_task.h"
#include "core/settings.h"
#include "event/outbox.h"
#include "net/http.h"
#include <sodium.h>

#define SECRET_PREFIX "whsec_"

enum { POLL_INTERVAL_MS = 500, STORE_TIMEOUT_MS = 2000, REQUEST_TIMEOUT_MS = 15000 };
enum { LEASE_MS = REQUEST_TIMEOUT_MS + 2 * STORE_TIMEOUT_MS };
enum { MIN_BACKOFF_MS = 1000, MAX_BACKOFF_EXPONENT = 10, MIN_KEY_BYTES = 24 };

static struct periodic_task sender = PERIODIC_TASK_INITIALIZER;
static struct upstream upstream = {.name = "the webhook"};
static struct span signing_key;

static const char *compute_signature(struct arena *arena, const struct outbox_item *item,
                                     const char *timestamp)
{
    const char *content =
        arena_format(arena, "%s.%s.%.*s", item->id, timestamp, SPAN_ARG(item->payload));
    crypto_auth_hmacsha256_state state;
    char mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_init(&state, (const uint8_t *)signing_key.data, signing_key.len);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)content, strlen(content));
    crypto_auth_hmacsha256_final(&state, (uint8_t *)mac);
    return arena_format(arena, "v1,%s", base64_encode(arena, (struct span){mac, sizeof mac}));
}

static bool send_item(struct call *call, const struct outbox_item *item)
{
    struct arena *arena = call->arena;
    const char *timestamp = arena_format(arena, "%jd", (intmax_t)call_get_unix_ms(call) / 1000);
    struct exchange exchange = {.upstream = &upstream,
                                .method = "POST",
                                .url = settings.webhook_url,
                                .body = item->payload};
    exchange_add_header(&exchange, arena, "content-type", "application/json");
    exchange_add_header(&exchange, arena, "webhook-id", item->id);
    exchange_add_header(&exchange, arena, "webhook-timestamp", timestamp);
    exchange_add_header(&exchange, arena, "webhook-signature",
                        compute_signature(arena, item, timestamp));
    http_perform(call, &exchange, 1);
    if (exchange_check_response(call, &exchange) && exchange.status / 100 == 2)
        return true;
    log_event(LOG_WARN, "an event was not delivered, and will be retried", "eventId", item->id,
              "reason",
              call->error.message ? call->error.message
                                  : arena_format(arena, "HTTP status %d", exchange.status),
              nullptr);
    return false;
}

/* Returns true if an event was delivered. After a store error, the lease makes it due again. */
static bool deliver_next_item(struct arena *arena)
{
    struct outbox_item item;
    if (!outbox_lease(&item, periodic_task_reset_call(&sender, arena, STORE_TIMEOUT_MS),
                      LEASE_MS) ||
        !item.id)
        return false;
    bool is_sent = send_item(periodic_task_reset_call(&sender, arena, REQUEST_TIMEOUT_MS), &item);
    struct call *call = periodic_task_reset_call(&sender, arena, STORE_TIMEOUT_MS);
    uint64_t exponent =
        item.attempt_count > MAX_BACKOFF_EXPONENT ? MAX_BACKOFF_EXPONENT : item.attempt_count - 1;
    if (!(is_sent ? outbox_remove(&item, call)
                  : outbox_reschedule(&item, call, (int64_t)MIN_BACKOFF_MS << exponent)))
        log_event(LOG_ERROR, "cannot update the outbox", "reason", call->error.message, nullptr);
    return is_sent;
}

static void *run_sender_thread(void *)
{
    struct arena arena = {};
    for (bool is_running = true; is_running; arena_free(&arena))
        is_running = periodic_task_wait(&sender, deliver_next_item(&arena) ? 0 : POLL_INTERVAL_MS);
    return nullptr;
}

const char *webhook_start(struct arena *arena)
{
    struct span url = span_from_string(settings.webhook_url);
    struct span secret = span_from_string(settings.webhook_secret);
    if (!url.data)
        return nullptr;
    if ((!span_starts_with(url, "https://") && !span_starts_with(url, "http://")) ||
        strchr(url.data, ' '))
        return "SOLUA_WEBHOOK_URL must be an http:// or https:// URL";
    if (!span_starts_with(secret, SECRET_PREFIX) ||
        !base64_decode(&signing_key, arena, span_skip(secret, strlen(SECRET_PREFIX))) ||
        signing_key.len < MIN_KEY_BYTES)
        return "SOLUA_WEBHOOK_URL needs SOLUA_WEBHOOK_SECRET: whsec_ and at least 24 bytes in "
               "base64, as from `echo whsec_$(openssl rand -base64 32)`";
    sender.call.trace_id = "webhook";
    return periodic_task_start(&sender, run_sender_thread)
               ? nullptr
               : "Cannot start the thread that delivers events";
}

void webhook_stop()
{
    periodic_task_stop(&sender);
}

#include "net/oauth2.h"
#include "base/encoding.h"
#include "base/string.h"
#include "net/http.h"
#include "net/parameter.h"
#include "net/redact.h"
#include "net/url.h"
#include <pthread.h>
#include <stdlib.h>

enum { DEFAULT_LIFETIME_S = 3600, MAX_LIFETIME_S = 86400, MAX_TOKEN_BYTES = 32768, POLL_MS = 5 };

/* Never freed: there is one for each distinct credential that a loaded tool has used. */
struct cache_entry {
    struct cache_entry *next;
    char key[DIGEST_STRING_SIZE];
    bool is_refreshing;
    /* The outcome of the latest request. */
    struct arena arena;
    const char *token;
    int64_t expires_at_ms;
    struct call_error error;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cache_entry *entries;

static struct cache_entry *get_entry(const char *key)
{
    for (struct cache_entry *entry = entries; entry; entry = entry->next)
        if (strcmp(entry->key, key) == 0)
            return entry;
    struct cache_entry *entry = alloc_or_abort(sizeof *entry);
    memcpy(entry->key, key, sizeof entry->key);
    entry->next = entries;
    return entries = entry;
}

static struct span form_encode(struct arena *arena, const char *text)
{
    struct buffer out = {.arena = arena};
    form_encode_append(&out, span_from_string(text));
    return buffer_to_span(&out);
}

static bool prepare_request(struct exchange *exchange, struct call *call,
                            const struct credential *credential, const char *client_secret)
{
    struct arena *arena = call->arena;
    *exchange = (struct exchange){
        .upstream = upstream_get_by_name(url_get_origin(arena, credential->token_url, nullptr)),
        .method = "POST",
        .url = credential->token_url};
    exchange_add_header(exchange, arena, "content-type", "application/x-www-form-urlencoded");
    exchange_add_header(exchange, arena, "accept", "application/json");
    cJSON *form = json_new_object(arena);
    json_add_string(arena, form, "grant_type", "client_credentials");
    json_add_string(arena, form, "scope", credential->scope);
    json_add_string(arena, form, "audience", credential->audience);
    if (credential->is_client_in_body) {
        json_add_string(arena, form, "client_id", credential->client_id);
        json_add_string(arena, form, "client_secret", client_secret);
    } else {
        const char *authorization;
        if (!credentials_format_basic(&authorization, call,
                                      form_encode(arena, credential->client_id),
                                      form_encode(arena, client_secret)))
            return false;
        exchange_add_header(exchange, arena, "authorization", authorization);
    }
    return parameter_encode_form(&exchange->body, call, form);
}

/* Returns the token, or nullptr. */
static const char *read_response(uint64_t *lifetime_s, struct call *call,
                                 const struct exchange *exchange)
{
    if (!exchange_check_response(call, exchange))
        return nullptr;
    const cJSON *body = json_parse_lenient(call->arena, exchange->response_body, nullptr);
    const char *token = json_get_string(body, "access_token");
    const char *type = json_get_string(body, "token_type");
    const cJSON *expires_in = json_get(body, "expires_in");
    const char *digits = expires_in && expires_in->valuestring ? expires_in->valuestring : "";
    if (!string_to_unsigned(lifetime_s, (struct span){digits, strcspn(digits, ".")}))
        *lifetime_s = DEFAULT_LIFETIME_S;
    struct span text = span_from_string(token);
    if (exchange->status / 100 == 2 && text.len && text.len <= MAX_TOKEN_BYTES &&
        header_is_valid(SPAN("authorization"), text) && (!type || strcasecmp(type, "bearer") == 0))
        return token;
    struct span code = redact_call_secrets(call, span_from_string(json_get_string(body, "error")));
    call_fail(call, ERROR_UPSTREAM, "The OAuth2 token request to %s failed with HTTP %d: %s",
              exchange->upstream->name, exchange->status,
              code.len ? string_format_excerpt(call->arena, code, 100)
                       : "the response has no valid bearer access_token");
    call->error.status = exchange->status;
    return nullptr;
}

/* Requests a token, and stores the outcome in `entry`. Returns the token, or nullptr. */
static const char *refresh_entry(struct cache_entry *entry, struct call *call,
                                 struct exchange *exchange)
{
    struct call child = call_create_child(call, call_get_remaining_ms(call));
    child.hooks.on_exchange_complete = nullptr;
    int64_t started_ms = call_get_unix_ms(call);
    http_perform(&child, exchange, 1);
    uint64_t lifetime_s = 0;
    const char *token = read_response(&lifetime_s, call, exchange);
    /* A timeout or a cancellation is specific to this call, so the waiting calls try again. */
    bool is_shared_error = !token && (exchange->transport_status == EXCHANGE_COMPLETED ||
                                      exchange->transport_status == EXCHANGE_CONNECTION_FAILED);
    pthread_mutex_lock(&lock);
    arena_free(&entry->arena);
    entry->is_refreshing = false;
    entry->token = arena_copy_string(&entry->arena, token);
    /* Refresh after nine tenths of the lifetime, so that a token does not expire in flight. */
    entry->expires_at_ms =
        started_ms + (int64_t)(lifetime_s < MAX_LIFETIME_S ? lifetime_s : MAX_LIFETIME_S) * 900;
    entry->error = is_shared_error ? call->error : (struct call_error){};
    entry->error.message = arena_copy_string(&entry->arena, entry->error.message);
    pthread_mutex_unlock(&lock);
    /* The response may contain other tokens too. */
    if (exchange->status / 100 == 2)
        exchange->response_body = SPAN(REDACTED);
    if (call->hooks.on_exchange_complete)
        call->hooks.on_exchange_complete(call, exchange);
    return token;
}

static bool is_usable(const struct cache_entry *entry, struct call *call, const char *rejected)
{
    return entry->token && call_get_unix_ms(call) < entry->expires_at_ms &&
           !(rejected && strcmp(entry->token, rejected) == 0);
}

bool oauth2_get_token(struct access_token *token, struct call *call,
                      const struct credential *credential, const char *client_secret)
{
    struct arena *arena = call->arena;
    struct exchange exchange;
    char key[DIGEST_STRING_SIZE];
    if (!prepare_request(&exchange, call, credential, client_secret))
        return false;
    digest_format(key, span_from_string(arena_format(arena, "%s\n%s\n%s\n%s", exchange.url,
                                                     exchange.body.data, credential->client_id,
                                                     client_secret)));
    for (bool has_waited = false;; has_waited = true) {
        pthread_mutex_lock(&lock);
        struct cache_entry *entry = get_entry(key);
        bool is_busy = entry->is_refreshing;
        /* A call that waited takes the outcome of that request, however short its lifetime. */
        bool has_outcome = !is_busy && (has_waited ? entry->token || entry->error.kind
                                                   : is_usable(entry, call, token->text));
        if (has_outcome) {
            *token = (struct access_token){arena_copy_string(arena, entry->token), !has_waited};
            call->error = entry->error;
            call->error.message = arena_copy_string(arena, entry->error.message);
        }
        entry->is_refreshing = !has_outcome;
        pthread_mutex_unlock(&lock);
        if (!is_busy && !has_outcome)
            *token = (struct access_token){.text = refresh_entry(entry, call, &exchange)};
        if (!is_busy)
            return token->text && redact_add_secret(call, span_from_string(token->text));
        if (!call_sleep(call, POLL_MS))
            return false;
    }
}

void oauth2_expire_tokens()
{
    pthread_mutex_lock(&lock);
    for (struct cache_entry *entry = entries; entry; entry = entry->next)
        entry->expires_at_ms = 0;
    pthread_mutex_unlock(&lock);
}

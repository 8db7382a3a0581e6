#include "net/credentials.h"
#include "base/encoding.h"
#include "net/http.h"
#include "net/oauth2.h"
#include "net/parameter.h"
#include "net/redact.h"
#include "net/url.h"

bool credentials_format_basic(const char **out, struct call *call, struct span username,
                              struct span password)
{
    struct buffer pair = {.arena = call->arena};
    buffer_append(&pair, username);
    buffer_append_byte(&pair, ':');
    buffer_append(&pair, password);
    const char *encoded = base64_encode(call->arena, buffer_to_span(&pair));
    *out = arena_format(call->arena, "Basic %s", encoded);
    return redact_add_secret(call, span_from_string(encoded));
}

static bool add_header(struct call *call, struct exchange *exchange, const char *name,
                       const char *value)
{
    if (!header_is_valid(span_from_string(name), span_from_string(value)))
        return call_fail(call, ERROR_TOOL_ERROR,
                         "auth: the secret has a character that the header %s does not allow",
                         name);
    exchange_add_header(exchange, call->arena, name, value);
    return true;
}

static bool add_api_key(struct call *call, struct exchange *exchange,
                        const struct credential *credential, const char *key)
{
    struct arena *arena = call->arena;
    key = credential->prefix ? arena_format(arena, "%s%s", credential->prefix, key) : key;
    if (credential->header)
        return http_find_request_header(exchange, credential->header) ||
               add_header(call, exchange, credential->header, key);
    if (credential->query) {
        struct buffer query = {.arena = arena};
        parameter_append(&query, &(struct parameter){credential->query, .location = LOCATION_QUERY},
                         json_new_string(arena, key));
        exchange->url = parameter_add_query(arena, exchange->url, buffer_to_span(&query));
        return true;
    }
    const char *cookies = arena_format(arena, "%s=%s", credential->cookie, key);
    struct http_header *existing = http_find_request_header(exchange, "cookie");
    if (existing) {
        cookies = arena_format(arena, "%s; %s", cookies, existing->value);
        *existing = exchange->headers[--exchange->header_count];
    }
    return add_header(call, exchange, "cookie", cookies);
}

/* `token` is as in oauth2_get_token(). */
static bool add_credential(struct call *call, struct exchange *exchange,
                           const struct credential *credential, struct access_token *token)
{
    const char *secret = call->permissions->secrets[credential->secret_index].value, *value;
    if (credential->type == CREDENTIAL_API_KEY)
        return add_api_key(call, exchange, credential, secret);
    if (http_find_request_header(exchange, "authorization"))
        return true;
    if (credential->type == CREDENTIAL_BASIC)
        return credentials_format_basic(
                   &value, call,
                   span_from_string(credential->username ? credential->username : secret),
                   span_from_string(credential->username ? secret : "")) &&
               add_header(call, exchange, "authorization", value);
    if (credential->type == CREDENTIAL_OAUTH2) {
        if (!oauth2_get_token(token, call, credential, secret))
            return false;
        secret = token->text;
    }
    return add_header(call, exchange, "authorization",
                      arena_format(call->arena, "Bearer %s", secret));
}

/* Sets `out` to a copy of `request` with credentials. If that fails, `out` is denied. */
static bool authenticate(struct exchange *out, struct call *call, const struct exchange *request,
                         struct access_token *token)
{
    const struct tool_permissions *permissions = call->permissions;
    const char *origin = permissions->host_count == 1
                             ? permissions->hosts[0]
                             : url_get_origin(call->arena, request->url, nullptr);
    *out = *request;
    out->headers = nullptr;
    out->header_count = 0;
    for (size_t i = 0; i < request->header_count; i++)
        exchange_add_header(out, call->arena, request->headers[i].name, request->headers[i].value);
    for (size_t i = 0; i < permissions->credential_count; i++) {
        const struct credential *credential = &permissions->credentials[i];
        if (strcmp(origin, credential->origin) != 0 || add_credential(call, out, credential, token))
            continue;
        struct call_error *denial = ARENA_NEW(call->arena, struct call_error, 1);
        *denial = call->error;
        call->error = (struct call_error){};
        out->denial = denial;
        out->transport_status = EXCHANGE_DENIED;
        return false;
    }
    return true;
}

static void perform_batch(struct call *call, struct exchange *batch, size_t count)
{
    struct exchange attempts[HTTP_MAX_PARALLEL];
    struct access_token tokens[HTTP_MAX_PARALLEL] = {};
    size_t indexes[HTTP_MAX_PARALLEL];
    for (size_t i = 0; i < count; i++)
        indexes[i] = i;
    for (bool is_retry = false; count; is_retry = true) {
        size_t send_count = 0;
        for (size_t i = 0; i < count; i++) {
            size_t index = indexes[i];
            if (authenticate(&attempts[send_count], call, &batch[index], &tokens[index]))
                indexes[send_count++] = index;
            else
                batch[index] = attempts[send_count];
        }
        http_perform(call, attempts, send_count);
        count = 0;
        for (size_t i = 0; i < send_count; i++) {
            size_t index = indexes[i];
            bool is_token_rejected = !is_retry && tokens[index].is_cached &&
                                     attempts[i].transport_status == EXCHANGE_COMPLETED &&
                                     attempts[i].status == 401;
            if (is_token_rejected && !attempts[i].is_write) {
                indexes[count++] = index;
                continue;
            }
            /* A write is never resent, so the new token is for the caller's next attempt. */
            if (is_token_rejected)
                authenticate(&(struct exchange){}, call, &batch[index], &tokens[index]);
            batch[index] = attempts[i];
        }
    }
}

void credentials_perform(struct call *call, struct exchange *exchanges, size_t count)
{
    if (!call->permissions->credential_count) {
        http_perform(call, exchanges, count);
        return;
    }
    for (size_t offset = 0; offset < count; offset += HTTP_MAX_PARALLEL)
        perform_batch(call, exchanges + offset,
                      count - offset < HTTP_MAX_PARALLEL ? count - offset : HTTP_MAX_PARALLEL);
}

#include "net/exchange.h"
#include "core/settings.h"
#include <ctype.h>

void exchange_add_header(struct exchange *exchange, struct arena *arena, const char *name,
                         const char *value)
{
    ARENA_PUSH(arena, exchange->headers, exchange->header_count) =
        (struct http_header){name, value};
}

bool header_is_valid(struct span name, struct span value)
{
    for (size_t i = 0; i < name.len; i++)
        if (!isalnum((unsigned char)name.data[i]) &&
            !(name.data[i] && strchr("!#$%&'*+-.^_`|~", name.data[i])))
            return false;
    for (size_t i = 0; i < value.len; i++)
        if (iscntrl((unsigned char)value.data[i]) && value.data[i] != '\t')
            return false;
    return name.len > 0;
}

const char *exchange_get_response_header(const struct exchange *exchange, const char *name)
{
    for (size_t i = 0; i < exchange->response_header_count; i++)
        if (strcmp(exchange->response_headers[i].name, name) == 0)
            return exchange->response_headers[i].value;
    return nullptr;
}

bool exchange_is_https(const struct exchange *exchange)
{
    return strncasecmp(exchange->url, "https:", sizeof "https:" - 1) == 0;
}

bool exchange_can_multiplex(const struct exchange *exchange)
{
    return exchange_is_https(exchange) && !exchange->upstream->is_http_1;
}

bool exchange_would_write(const struct call *call, const char *method)
{
    return strcmp(method, "GET") != 0 &&
           !(call->permissions && call->permissions->effect == EFFECT_READ);
}

/* A proxy sends 408, or a status of its own (444, 460, 499), after it has forwarded the request.
 * Only the other standard 4xx statuses indicate that the request was not processed. */
static bool is_rejection_status(int status)
{
    return (status >= 400 && status <= 418 && status != 408) || (status >= 421 && status <= 429) ||
           status == 431 || status == 451;
}

bool exchange_may_have_written(const struct exchange *exchange)
{
    bool is_rejected =
        exchange->transport_status == EXCHANGE_COMPLETED && is_rejection_status(exchange->status);
    return exchange->is_write && exchange->sent && !is_rejected;
}

static bool fail_transport_error(struct call *call, const struct exchange *exchange)
{
    const char *name = exchange->upstream->name;
    switch (exchange->transport_status) {
    case EXCHANGE_CONNECTION_FAILED:
        if (exchange->sent)
            return call_fail(call, ERROR_UPSTREAM,
                             "The connection to %s closed before its response was complete (%s)",
                             name, exchange->error_message);
        return call_fail(call, ERROR_UNREACHABLE,
                         "Could not reach %s (%s); the request was not sent", name,
                         exchange->error_message);
    case EXCHANGE_TIMED_OUT:
        if (exchange->sent)
            return call_fail(call, ERROR_TIMEOUT,
                             "Timed out after %.1f s waiting for %s to respond",
                             (double)exchange->duration_us / 1e6, name);
        return call_fail(call,
                         call_get_remaining_ms(call) || exchange->duration_us ? ERROR_UNREACHABLE
                                                                              : ERROR_TIMEOUT,
                         "Timed out before reaching %s; the request was not sent", name);
    case EXCHANGE_DENIED:
        call->error = *exchange->denial;
        return false;
    case EXCHANGE_CANCELLED:
        return call_fail(call, ERROR_TIMEOUT, "The call was cancelled");
    case EXCHANGE_TOO_LARGE:
        return call_fail(
            call, ERROR_LIMIT,
            "The response from %s exceeds the limit of %ju bytes (SOLUA_MAX_REPLY_BYTES)", name,
            (uintmax_t)settings.max_reply_bytes);
    case EXCHANGE_CONCURRENCY_LIMIT:
        return call_fail(call, ERROR_BUSY,
                         "Too many calls are waiting for %s (three quarters of SOLUA_WORKERS); the "
                         "request was not sent",
                         name);
    case EXCHANGE_NO_DESCRIPTORS:
        return call_fail(call, ERROR_BUSY,
                         "Too many open files: raise the file descriptor limit (ulimit -n); the "
                         "request to %s was not sent",
                         name);
    default:
        return call_fail_busy(call);
    }
}

bool exchange_check_response(struct call *call, const struct exchange *exchange)
{
    if (exchange->transport_status == EXCHANGE_COMPLETED)
        return true;
    fail_transport_error(call, exchange);
    return exchange->is_write && exchange->sent && write_tracker_mark_unknown(call);
}

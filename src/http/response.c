#include "http/response.h"
#include "core/fair_share.h"
#include "http/authentication.h"
#include "json/write.h"

/* A smaller part is copied, to share one write with its neighbours. */
enum { MIN_DIRECT_WRITE_BYTES = 64 << 10 };
/* The advertised timeout is shorter than the real one, so that the client closes first. */
enum { KEEP_ALIVE_MARGIN_S = 10 };

void response_add_header(struct request *request, const char *name, const char *value)
{
    buffer_append_format(&request->extra_headers, "%s: %s\r\n", name, value);
}

static bool write_parts(struct buffer *pending, const struct span *parts, size_t count,
                        const char *suffix)
{
    for (size_t i = 0; i < count; i++) {
        if (parts[i].len < MIN_DIRECT_WRITE_BYTES) {
            buffer_append(pending, parts[i]);
            continue;
        }
        if (!connection_write(buffer_to_span(pending)) || !connection_write(parts[i]))
            return false;
        pending->len = 0;
    }
    buffer_append_string(pending, suffix);
    return connection_write(buffer_to_span(pending));
}

/* The first write to a closed connection succeeds, so the journal needs a check before it. */
static bool deliver_parts(struct request *request, struct buffer *pending, const struct span *parts,
                          size_t count, const char *suffix)
{
    bool is_closed = request->call.deliveries && connection_is_closed();
    bool is_written = write_parts(pending, parts, count, suffix);
    request->is_delivered = is_written && !is_closed;
    return is_written;
}

static bool client_keeps_alive(const struct request *request)
{
    const char *connection = request_get_header(request, "connection");
    if (connection)
        return strcasestr(connection, "keep-alive") != nullptr;
    return connection_get_head()->is_http_1_1;
}

static void begin_head(struct buffer *head, struct request *request, int status, const char *type)
{
    request->status = status;
    buffer_reserve(head, 1000);
    buffer_append_string(head, "HTTP/1.1 ");
    buffer_append_unsigned(head, (uint64_t)status);
    buffer_append_byte(head, ' ');
    buffer_append_string(head, civetweb_get_status_text(status));
    if (type) {
        buffer_append_string(head, "\r\nContent-Type: ");
        buffer_append_string(head, type);
    }
    buffer_append_string(head,
                         "\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n");
    buffer_append(head, (struct span){request->extra_headers.data, request->extra_headers.len});
    /* civetweb would drain an unread body, however long it is. */
    if (request->must_close || request->body_unread || !client_keeps_alive(request)) {
        connection_disable_keep_alive();
        buffer_append_string(head, "Connection: close\r\n");
    } else {
        buffer_append_string(head, "Connection: keep-alive\r\nKeep-Alive: timeout=");
        buffer_append_unsigned(head, KEEP_ALIVE_S - KEEP_ALIVE_MARGIN_S);
        buffer_append_string(head, "\r\n");
    }
}

void response_send(struct request *request, int status, const char *type, const struct span *parts,
                   size_t count)
{
    struct buffer head = {.arena = &request->arena};
    size_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += parts[i].len;
    begin_head(&head, request, status, type);
    if (status != 204) {
        buffer_append_string(&head, "Content-Length: ");
        buffer_append_unsigned(&head, length);
        buffer_append_string(&head, "\r\n");
    }
    buffer_append_string(&head, "\r\n");
    /* Release the slot first: the client's next request may arrive before this thread resumes. */
    if (length < MIN_DIRECT_WRITE_BYTES)
        fair_share_release();
    deliver_parts(request, &head, parts, request_has_method(request, "HEAD") ? 0 : count, "");
}

void response_send_json(struct request *request, int status, struct span json)
{
    response_send(request, status, JSON_TYPE, &json, 1);
}

void response_send_data(struct request *request, struct span json)
{
    const struct span parts[] = {SPAN("{\"data\":"), json, SPAN("}")};
    response_send(request, 200, JSON_TYPE, parts, COUNT(parts));
}

int response_get_error_status(enum error_kind kind)
{
    static const int statuses[ERROR_KIND_COUNT] = {
        [ERROR_INVALID] = 400,      [ERROR_UNAUTHORIZED] = 401, [ERROR_FORBIDDEN] = 403,
        [ERROR_UNKNOWN_TOOL] = 404, [ERROR_TOO_LARGE] = 413,    [ERROR_RATE_LIMITED] = 429,
        [ERROR_BUSY] = 503,         [ERROR_DUPLICATE] = 409};
    return statuses[kind] ? statuses[kind] : 500;
}

static void send_error_with_status(struct request *request, int status)
{
    if (status == 401)
        response_add_header(request, "WWW-Authenticate", auth_format_challenge(request));
    if (status == 503)
        response_add_header(request, "Retry-After", "1");
    if (status == 429 && request->call.error.retry_after_s)
        response_add_header(request, "Retry-After",
                            arena_format(&request->arena, "%u", request->call.error.retry_after_s));
    struct buffer body = {.arena = &request->arena};
    error_write(&body, &request->call.error);
    response_send_json(request, status, buffer_to_span(&body));
}

void response_send_error(struct request *request)
{
    int status = response_get_error_status(request->call.error.kind);
    /* A proxy treats 503 as having had no effect, and retries the call. */
    bool is_repeatable = !request->call.write_tracker.store_modified;
    send_error_with_status(request, status == 503 && !is_repeatable ? 500 : status);
}

void response_fail(struct request *request, int status, const char *message)
{
    call_fail(&request->call, ERROR_INVALID, "%s", message);
    send_error_with_status(request, status);
}

bool response_begin_events(struct request *request)
{
    struct buffer head = {.arena = &request->arena};
    request->must_close = true;
    begin_head(&head, request, 200, "text/event-stream");
    return write_parts(&head, nullptr, 0, "X-Accel-Buffering: no\r\n\r\n");
}

bool response_send_event(struct request *request, const struct span *parts, size_t count)
{
    struct arena arena = {};
    struct buffer event = {.arena = &arena};
    buffer_append_string(&event, EVENT_PREFIX);
    bool written = deliver_parts(request, &event, parts, count, EVENT_SUFFIX);
    arena_free(&arena);
    return written;
}

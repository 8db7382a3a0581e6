#include "http/request.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/settings.h"

enum { READ_CHUNK_BYTES = 16 << 10, BODY_TIMEOUT_MS = 30000, UNRESERVED_BYTES = 16 << 10 };

const char *request_get_header(const struct request *, const char *name)
{
    return connection_get_header(name);
}

size_t request_get_parameters(struct string_pair **parameters, struct request *request)
{
    struct arena *arena = &request->arena;
    struct span query = span_from_string(connection_get_head()->query);
    size_t count = 0;
    *parameters = nullptr;
    for (struct span name, value; string_split(&value, &query, '&');)
        if (value.len && string_split(&name, &value, '='))
            ARENA_PUSH(arena, *parameters, count) = (struct string_pair){
                civetweb_decode_url(arena, name), civetweb_decode_url(arena, value)};
    return count;
}

const char *request_get_parameter(struct request *request, const char *name)
{
    struct string_pair *parameters;
    for (size_t i = 0, count = request_get_parameters(&parameters, request); i < count; i++)
        if (strcmp(parameters[i].name, name) == 0)
            return parameters[i].value;
    return nullptr;
}

bool request_has_method(const struct request *request, const char *method)
{
    return strcmp(request->method, method) == 0;
}

bool request_check_framing(struct request *request)
{
    const char *error = connection_get_head()->framing_error;
    if (!error)
        return true;
    request->must_close = true;
    return call_fail(&request->call, ERROR_INVALID, "%s", error);
}

static bool fail_too_large(struct request *request)
{
    return call_fail(&request->call, ERROR_TOO_LARGE,
                     "The request is too large: the limit is %ju bytes (SOLUA_MAX_REQUEST_BYTES)",
                     (uintmax_t)settings.max_request_bytes);
}

static bool fail_incomplete_body(struct request *request, size_t received_bytes,
                                 int64_t deadline_ms)
{
    if (clock_get_monotonic_ms() >= deadline_ms)
        return call_fail(&request->call, ERROR_INVALID,
                         "Request body timed out after %d ms: received %zu bytes", BODY_TIMEOUT_MS,
                         received_bytes);
    return call_fail(
        &request->call, ERROR_INVALID,
        "Request body is truncated or has invalid chunked encoding: received %zu bytes",
        received_bytes);
}

static bool read_all(struct buffer *body, struct request *request, long long content_length)
{
    int64_t deadline_ms = clock_get_monotonic_ms() + BODY_TIMEOUT_MS;
    while (content_length < 0 || body->len < (size_t)content_length) {
        size_t chunk_bytes =
            content_length < 0 ? READ_CHUNK_BYTES : (size_t)content_length - body->len;
        chunk_bytes = chunk_bytes < READ_CHUNK_BYTES ? chunk_bytes : READ_CHUNK_BYTES;
        /* Reserve as data arrives, so that Content-Length alone uses no memory. Buffers double. */
        if (body->len >= UNRESERVED_BYTES && !arena_reserve(body->arena, 2 * chunk_bytes))
            return call_fail_busy(&request->call);
        int byte_count =
            connection_read(buffer_reserve(body, chunk_bytes), chunk_bytes, deadline_ms);
        if (byte_count == 0 && content_length < 0)
            return true;
        if (byte_count <= 0)
            return fail_incomplete_body(request, body->len, deadline_ms);
        body->len += (size_t)byte_count;
        if (body->len > settings.max_request_bytes)
            return fail_too_large(request);
    }
    return true;
}

bool request_read_body(struct span *body, struct request *request)
{
    struct buffer content = {.arena = &request->arena};
    long long content_length = connection_get_head()->content_length;
    if (content_length > (long long)settings.max_request_bytes)
        return fail_too_large(request);
    const char *expect = request_get_header(request, "expect");
    if (request->body_unread && expect && strcasecmp(expect, "100-continue") == 0)
        connection_send_continue();
    if (request->body_unread && !read_all(&content, request, content_length))
        return false;
    request->body_unread = false;
    *body = buffer_to_span(&content);
    return true;
}

bool request_read_json(cJSON **body, struct request *request)
{
    struct span text = {};
    struct json_error error;
    if (!request_read_body(&text, request))
        return false;
    if ((*body = json_parse(&request->arena, text, (unsigned)settings.max_depth, &error)))
        return true;
    if (error.over_budget)
        return call_fail_busy(&request->call);
    return call_fail(&request->call, ERROR_INVALID, "The request's JSON is invalid: %s",
                     error.message);
}

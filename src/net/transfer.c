#include "net/transfer.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/settings.h"
#include <ctype.h>
#include <stdlib.h>

enum {
    MAX_HEADER_BYTES = 64 << 10,
    MAX_READ_RETRIES = 3,
    /* Covers the round trip by which the server's idle timer is ahead, and the timer's jitter. */
    KEEP_ALIVE_MARGIN_MS = 500,
};

/* Runs once the connection is ready, directly before the request is sent. */
static int on_request_ready(void *context, char *, char *, int, int)
{
    struct transfer *transfer = context;
    struct exchange *exchange = transfer->exchange;
    if (exchange->is_write) {
        /* libcurl resends a request after a reused connection closes or a stream is refused. */
        if (exchange->sent)
            return CURL_PREREQFUNC_ABORT;
        call_poll_disconnect(transfer->call);
        if (call_is_cancelled(transfer->call)) {
            exchange->transport_status = EXCHANGE_CANCELLED;
            return CURL_PREREQFUNC_ABORT;
        }
    }
    long connect_count = 0;
    if (transfer->is_awaiting_protocol)
        curl_easy_getinfo(transfer->handle, CURLINFO_NUM_CONNECTS, &connect_count);
    transfer->has_learned_protocol |= connect_count > 0;
    transfer->is_awaiting_protocol = false;
    exchange->sent = true;
    return CURL_PREREQFUNC_OK;
}

static size_t abort_transfer(struct transfer *transfer, enum exchange_status status)
{
    transfer->exchange->transport_status = status;
    return CURL_WRITEFUNC_ERROR;
}

/* `bytes` are already decompressed, so the limits apply to the decompressed size. */
static size_t on_body_data(char *bytes, size_t item_size, size_t len, void *context)
{
    struct transfer *transfer = context;
    struct buffer *response_body = &transfer->response_body;
    if (response_body->len + len >= response_body->capacity) {
        curl_off_t content_length = -1;
        curl_easy_getinfo(transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &content_length);
        size_t extra_bytes =
            content_length > (curl_off_t)(response_body->len + len) ? (size_t)content_length : len;
        if (extra_bytes > settings.max_reply_bytes)
            return abort_transfer(transfer, EXCHANGE_TOO_LARGE);
        if (!arena_reserve(response_body->arena,
                           (response_body->len + extra_bytes) * RESPONSE_COPY_COUNT))
            return abort_transfer(transfer, EXCHANGE_NO_MEMORY);
        buffer_reserve(response_body, extra_bytes);
    }
    if (response_body->len + len > settings.max_reply_bytes)
        return abort_transfer(transfer, EXCHANGE_TOO_LARGE);
    buffer_append(response_body, (struct span){bytes, len});
    return item_size * len;
}

static bool equals_ignoring_case(struct span text, const char *expected)
{
    return text.len == strlen(expected) && strncasecmp(text.data, expected, text.len) == 0;
}

static unsigned count_encodings(struct span list)
{
    unsigned count = 0;
    for (struct span name; string_split(&name, &list, ',');) {
        name = string_trim(name);
        count += name.len && !equals_ignoring_case(name, "chunked") &&
                 !equals_ignoring_case(name, "identity");
    }
    return count;
}

static void read_keep_alive(struct transfer *transfer, struct span value)
{
    static const char parameter[] = "timeout=";
    const char *timeout = strcasestr(arena_copy(transfer->response_body.arena, value), parameter);
    long timeout_s = timeout ? strtol(timeout + sizeof parameter - 1, nullptr, 10) : 0;
    transfer->keep_alive_s = timeout_s > 0 && timeout_s <= INT32_MAX ? (int)timeout_s : 0;
}

static size_t on_header_line(char *bytes, size_t item_size, size_t len, void *context)
{
    struct transfer *transfer = context;
    struct exchange *exchange = transfer->exchange;
    struct arena *arena = transfer->response_body.arena;
    struct span name, value = {bytes, len};
    if ((transfer->header_bytes += len) > MAX_HEADER_BYTES)
        return abort_transfer(transfer, EXCHANGE_CONNECTION_FAILED);
    if (!string_split(&name, &value, ':') || !value.data)
        return item_size * len;
    if (equals_ignoring_case(name, "keep-alive"))
        read_keep_alive(transfer, value);
    /* on_body_data sees only the last decoder's output, so nothing limits that of an earlier one.
     */
    if ((equals_ignoring_case(name, "content-encoding") ||
         equals_ignoring_case(name, "transfer-encoding")) &&
        (transfer->encoding_count += count_encodings(value)) > 1)
        return abort_transfer(transfer, EXCHANGE_CONNECTION_FAILED);
    if (exchange->capture_headers) {
        char *lowered = arena_copy(arena, name);
        for (char *cursor = lowered; *cursor; cursor++)
            *cursor = (char)tolower((unsigned char)*cursor);
        ARENA_PUSH(arena, exchange->response_headers, exchange->response_header_count) =
            (struct http_header){lowered, arena_copy(arena, string_trim(value))};
    }
    return item_size * len;
}

/* The list lives in the arena: libcurl only reads it, and only during the transfer. */
static struct curl_slist *build_header_list(struct arena *arena, const struct exchange *exchange)
{
    size_t count = exchange->header_count;
    struct curl_slist *list = ARENA_NEW(arena, struct curl_slist, count + 2);
    for (size_t i = 0; i < count; i++) {
        const struct http_header *header = &exchange->headers[i];
        list[i].next = &list[i + 1];
        list[i].data =
            arena_alloc_uninitialized(arena, strlen(header->name) + strlen(header->value) + 3);
        /* To libcurl "Name:" means no such header, and "Name;" an empty one. */
        stpcpy(stpcpy(stpcpy(list[i].data, header->name), *header->value ? ": " : ";"),
               header->value);
    }
    list[count].data = "Expect:";
    /* libcurl would label a POST with no body as a form, which a JSON API may reject. */
    list[count].next = exchange->body.data ? nullptr : &list[count + 1];
    list[count + 1].data = "Content-Type:";
    return list;
}

/* Given the parsed URL too, libcurl 7.88 does not format it again, which is a seventh of a
 * request's instructions. Given only the text, it reports why that does not parse. */
static void set_url(struct transfer *transfer)
{
    const char *url = transfer->exchange->url;
    transfer->parsed_url = curl_url();
    bool is_parsed = curl_url_set(transfer->parsed_url, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_easy_setopt(transfer->handle, CURLOPT_URL, url);
    curl_easy_setopt(transfer->handle, CURLOPT_CURLU, is_parsed ? transfer->parsed_url : nullptr);
}

/* Handles are not reset between requests, so this sets every option that differs between them. */
static void configure_handle(struct transfer *transfer)
{
    const struct exchange *exchange = transfer->exchange;
    CURL *handle = transfer->handle;
    bool needs_length = exchange->method[0] == 'P'; /* POST, PUT and PATCH */
    set_url(transfer);
    curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    if (exchange->body.data || needs_length) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)exchange->body.len);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, exchange->body.len ? exchange->body.data : "");
    }
    if (strcmp(exchange->method, "HEAD") == 0)
        curl_easy_setopt(handle, CURLOPT_NOBODY, 1L); /* CURLOPT_HTTPGET resets it */
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, exchange->method);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER,
                     build_header_list(transfer->response_body.arena, exchange));
    curl_easy_setopt(handle, CURLOPT_FORBID_REUSE, 0L);
    curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, 0L);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_request_ready);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body_data);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header_line);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
}

/* Starts `transfer`, or starts it again. If `awaits_protocol`, it opens no connection while one
 * that may support multiplexing is being established. */
static void submit_transfer(struct transfer *transfer, bool awaits_protocol)
{
    CURLM *multi = transfer->session->multi;
    curl_multi_remove_handle(multi, transfer->handle);
    transfer->is_awaiting_protocol = awaits_protocol;
    transfer->response_body.len = transfer->header_bytes = transfer->encoding_count = 0;
    transfer->exchange->response_headers = nullptr;
    transfer->exchange->response_header_count = 0;
    curl_easy_setopt(transfer->handle, CURLOPT_PIPEWAIT, (long)awaits_protocol);
    curl_multi_add_handle(multi, transfer->handle);
}

static long get_http_version(const struct transfer *transfer)
{
    long version = CURL_HTTP_VERSION_NONE;
    curl_easy_getinfo(transfer->handle, CURLINFO_HTTP_VERSION, &version);
    return version;
}

static void finish_transfer(struct transfer *transfer, enum exchange_status transport_status)
{
    struct exchange *exchange = transfer->exchange;
    struct session *session = transfer->session;
    int64_t now_us = clock_get_monotonic_us();
    long status = 0;
    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    if (transport_status == EXCHANGE_COMPLETED && exchange_is_https(exchange))
        exchange->upstream->is_http_1 = get_http_version(transfer) < CURL_HTTP_VERSION_2;
    if (transport_status == EXCHANGE_COMPLETED && transfer->keep_alive_s)
        session_set_idle_deadline(session, transfer->handle,
                                  now_us / 1000 + transfer->keep_alive_s * 1000LL -
                                      KEEP_ALIVE_MARGIN_MS);
    /* Closes an HTTP/2 connection that has no other stream, as its server may be unresponsive. */
    curl_easy_setopt(transfer->handle, CURLOPT_FORBID_REUSE,
                     (long)(transport_status != EXCHANGE_COMPLETED));
    session_release_handle(session, transfer->handle);
    transfer->handle = nullptr;
    curl_url_cleanup(transfer->parsed_url);
    exchange->transport_status = transport_status;
    exchange->status = (int)status;
    exchange->response_body = buffer_to_span(&transfer->response_body);
    exchange->duration_us = now_us - transfer->started_us;
    upstream_record_exchange(exchange);
}

static const char *get_error_message(const struct transfer *transfer, CURLcode code)
{
    if (transfer->encoding_count > 1)
        return "the response has more than one compression encoding";
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return "no response was received";
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return "its TLS certificate is invalid, or its CA is not in SSL_CERT_FILE or SSL_CERT_DIR";
    if (code == CURLE_SSL_CACERT_BADFILE)
        return "no CA certificate could be loaded from SSL_CERT_FILE";
    return code == CURLE_WRITE_ERROR ? "the response headers exceed 65536 bytes"
                                     : curl_easy_strerror(code);
}

/* libcurl fails most of the streams of an HTTP/2 connection that closes. It retries a read whose
 * HTTP/1.1 connection had closed, but fails every sixth retry of a handle with CURLE_SEND_ERROR. */
static bool can_retry(const struct transfer *transfer, CURLcode code)
{
    const struct exchange *exchange = transfer->exchange;
    if (exchange->is_write || !exchange->sent || transfer->retry_count >= MAX_READ_RETRIES)
        return false;
    return code == CURLE_SEND_ERROR ||
           (exchange_can_multiplex(exchange) &&
            (code == CURLE_HTTP2 || code == CURLE_HTTP2_STREAM || code == CURLE_PARTIAL_FILE ||
             code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR));
}

static void handle_result(struct transfer *transfer, CURLcode code)
{
    struct exchange *exchange = transfer->exchange;
    struct session *session = transfer->session;
    if (can_retry(transfer, code)) {
        transfer->retry_count++;
        bool can_multiplex = exchange_can_multiplex(exchange);
        curl_easy_setopt(transfer->handle, CURLOPT_FRESH_CONNECT, (long)!can_multiplex);
        submit_transfer(transfer, can_multiplex);
        return;
    }
    exchange->error_message = get_error_message(transfer, code);
    if (code == CURLE_COULDNT_CONNECT && session->has_descriptor_shortage && !exchange->sent)
        exchange->transport_status = EXCHANGE_NO_DESCRIPTORS;
    finish_transfer(transfer, code ? exchange->transport_status : EXCHANGE_COMPLETED);
}

void transfer_collect_results(struct session *session)
{
    int queued_count;
    for (CURLMsg *message; (message = curl_multi_info_read(session->multi, &queued_count));) {
        char *transfer = nullptr;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        handle_result((struct transfer *)transfer, message->data.result);
    }
}

void transfer_start(struct transfer *transfer, struct session *session, struct call *call,
                    struct exchange *exchange)
{
    *transfer = (struct transfer){.call = call,
                                  .session = session,
                                  .exchange = exchange,
                                  .handle = session_acquire_handle(session),
                                  .response_body.arena = call->arena,
                                  .started_us = clock_get_monotonic_us()};
    exchange->transport_status = transfer->handle ? EXCHANGE_CONNECTION_FAILED : EXCHANGE_NO_MEMORY;
    if (!transfer->handle)
        return;
    transfer->deadline_ms = transfer->started_us / 1000 + exchange->timeout_ms;
    if (!exchange->timeout_ms || transfer->deadline_ms > call->deadline_ms)
        transfer->deadline_ms = call->deadline_ms;
    configure_handle(transfer);
    submit_transfer(transfer, exchange_can_multiplex(exchange));
}

void transfer_stop_awaiting(struct transfer *transfer, const struct upstream *upstream)
{
    if (transfer->handle && transfer->is_awaiting_protocol &&
        transfer->exchange->upstream == upstream)
        submit_transfer(transfer, false);
}

/* Unpausing a transfer makes libcurl read and write its connection. */
void transfer_service_stream(struct transfer *transfer, bool is_periodic)
{
    const struct exchange *exchange = transfer->exchange;
    if (!transfer->handle || !exchange->sent || !exchange_can_multiplex(exchange) ||
        !(is_periodic || (transfer->header_bytes && exchange->body.len)))
        return;
    curl_easy_pause(transfer->handle, CURLPAUSE_SEND);
    curl_easy_pause(transfer->handle, CURLPAUSE_CONT);
    session_run_timers(transfer->session);
}

int64_t transfer_check_deadline(struct transfer *transfer, int64_t now_ms)
{
    if (transfer->handle && transfer->deadline_ms <= now_ms)
        finish_transfer(transfer, EXCHANGE_TIMED_OUT);
    if (transfer->handle && !(transfer->exchange->is_write && transfer->exchange->sent) &&
        call_is_cancelled(transfer->call))
        finish_transfer(transfer, EXCHANGE_CANCELLED);
    return transfer->handle ? transfer->deadline_ms - now_ms : 0;
}

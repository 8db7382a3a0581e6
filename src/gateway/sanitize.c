#include "gateway/sanitize.h"
#include "gateway/gateway.h"
#include "gateway/record.h"
#include "json/write.h"

/* The body is scanned once, and copied lazily: `out` is the result for all input before `pending`.
 */
struct sanitizer {
    struct buffer out;
    const char *pending;
    bool hides_transactions, is_health_report;
};

/* Omits the input from `start` to `end`. The next append to `out` replaces it. */
static void remove_range(struct sanitizer *sanitizer, const char *start, const char *end)
{
    buffer_append(&sanitizer->out, span_from_range(sanitizer->pending, start));
    sanitizer->pending = end;
}

/* The unsigned bytes and the record's signature together make the signed bytes. */
static bool is_hidden(const struct sanitizer *sanitizer, struct span name)
{
    return span_equals_string(name, "rpcUrl") ||
           (sanitizer->hides_transactions && (span_equals_string(name, "signedTransaction") ||
                                              span_equals_string(name, "unsignedTransaction")));
}

static bool may_contain_rpc_url(const struct sanitizer *sanitizer, struct span name)
{
    return sanitizer->is_health_report || span_equals_string(name, "error") ||
           span_equals_string(name, "errorMessage") || span_equals_string(name, "note");
}

/* Reduces each URL in `string`, which includes its quotes, to its origin. An RPC provider's key is
 * in the user name, the path or the query. */
static void remove_url_secrets(struct sanitizer *sanitizer, struct span string)
{
    const char *cursor = string.data, *end = string.data + string.len;
    while ((cursor = memchr(cursor, ':', (size_t)(end - cursor)))) {
        if (!span_starts_with(span_from_range(++cursor, end), "//"))
            continue;
        const char *host = cursor + 2;
        const char *host_end = host + strcspn(host, "\"\\ /?#");
        const char *user_end = memrchr(host, '@', (size_t)(host_end - host));
        cursor = host + strcspn(host, "\"\\ ");
        if (user_end)
            remove_range(sanitizer, host, user_end + 1);
        remove_range(sanitizer, host_end, cursor);
    }
}

/* Rewrites the object from `offset` to the end of `out`, whose status cannot be trusted. */
static void mark_outcome_unknown(struct buffer *out, size_t offset,
                                 const struct gateway_record *record)
{
    struct arena scratch = {};
    struct span object = span_skip(buffer_to_span(out), offset);
    object.data = arena_copy(&scratch, object);
    out->len = offset + 1;
    struct json_scan scan;
    json_enter(&scan, object, '{');
    for (struct span name, value; json_next(&scan, &name, &value);) {
        if (span_equals_string(name, "signature") && !record->signature.data)
            continue;
        json_write_comma(out);
        buffer_append(out, span_from_range(name.data - 1, value.data));
        buffer_append(out,
                      span_equals_string(name, "status") ? SPAN(GATEWAY_UNKNOWN_STATUS) : value);
    }
    gateway_record_write_extra_members(out, record);
    buffer_append_byte(out, '}');
    arena_free(&scratch);
}

static void sanitize_object(struct sanitizer *sanitizer, struct json_scan *scan);
static void sanitize_array(struct sanitizer *sanitizer, struct json_scan *scan);

/* Consumes the value at `scan->cursor` into `*value`. Returns false if it is malformed. */
static bool sanitize_value(struct sanitizer *sanitizer, struct json_scan *scan, struct span name,
                           struct span *value)
{
    struct json_scan child;
    if (!span_equals_string(name, "intent") && json_enter_value(&child, scan)) {
        if (child.closer == '}')
            sanitize_object(sanitizer, &child);
        else
            sanitize_array(sanitizer, &child);
        return json_leave_value(scan, &child, value);
    }
    if (!json_skip_value(scan, value))
        return false;
    if (*value->data == '"' && may_contain_rpc_url(sanitizer, name))
        remove_url_secrets(sanitizer, *value);
    return true;
}

static void sanitize_array(struct sanitizer *sanitizer, struct json_scan *scan)
{
    for (struct span item; json_next_key(scan, nullptr);)
        sanitize_value(sanitizer, scan, SPAN(""), &item);
}

static void sanitize_object(struct sanitizer *sanitizer, struct json_scan *scan)
{
    size_t offset = sanitizer->out.len + (size_t)(scan->cursor - 1 - sanitizer->pending);
    struct gateway_record record = {};
    struct span name, value, intent = {}, transaction = {};
    bool has_retained_member = false;
    /* A member starts at the end of the previous one, so it includes its comma. */
    for (const char *start = scan->cursor; json_next_key(scan, &name); start = scan->cursor) {
        if (is_hidden(sanitizer, name)) {
            if (!json_skip_value(scan, &value))
                return;
            remove_range(sanitizer, start, scan->cursor);
        } else {
            if (!has_retained_member && scan->value_count)
                remove_range(sanitizer, start, name.data - 1);
            has_retained_member = true;
            if (!sanitize_value(sanitizer, scan, name, &value))
                return;
        }
        gateway_record_set_member(&record, name, value);
        if (span_equals_string(name, "intent"))
            intent = value;
        else if (span_equals_string(name, "unsignedTransaction"))
            transaction = value;
    }
    /* The journal settles from the fee, and the bytes that determine it may be hidden. */
    if (!scan->error_message && transaction.data && json_find_member(intent, "soluaId").data) {
        remove_range(sanitizer, scan->cursor - 1, scan->cursor - 1);
        gateway_record_write_fee(&sanitizer->out, transaction);
    }
    if (!scan->error_message && gateway_record_is_unverified(&record)) {
        remove_range(sanitizer, scan->cursor, scan->cursor);
        mark_outcome_unknown(&sanitizer->out, offset, &record);
    }
}

struct span gateway_sanitize_response(struct call *call, const struct exchange *exchange)
{
    struct span body = exchange->response_body;
    struct sanitizer sanitizer = {
        .out.arena = call->arena,
        .pending = body.data,
        .hides_transactions = !call->caller || call->caller->role != ROLE_OPERATOR,
        .is_health_report = gateway_classify_route(exchange->url) == GATEWAY_ROUTE_HEALTH,
    };
    struct json_scan scan;
    if (!json_enter(&scan, body, '{'))
        return body;
    sanitize_object(&sanitizer, &scan);
    if (scan.error_message || sanitizer.pending == body.data)
        return body;
    buffer_append(&sanitizer.out, span_from_range(sanitizer.pending, body.data + body.len));
    return buffer_to_span(&sanitizer.out);
}

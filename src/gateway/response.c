#include "base/string.h"
#include "gateway/gateway.h"
#include "gateway/pagination.h"
#include "gateway/record.h"
#include "net/http.h"
#include "json/write.h"

enum field {
    DATA,
    STATUS,
    ERROR_CODE,
    FAILED_AT,
    STAGE,
    TRACE_ID,
    ERROR,
    ERROR_MESSAGE,
    FIELD_COUNT
};

enum { MAX_MESSAGE_BYTES = 2000, MAX_EXTRA_FIELDS = 64 };

/* The gateway's rate limit has a fixed window, and its 429 has no Retry-After. */
enum { RATE_LIMIT_WINDOW_S = 60, MAX_RETRY_AFTER_S = 86400 };

/* The value that the gateway puts in `error` when a service reports a schema violation. */
static const char SCHEMA_ERROR_PLACEHOLDER[] = "\"Request failed\"";

static const char *const field_names[FIELD_COUNT] = {
    "data", "status", "errorCode", "failedAt", "stage", "traceId", "error", "errorMessage"};

/* Each value is JSON text within the response body. */
struct envelope {
    struct span fields[FIELD_COUNT];
    struct extra_field {
        struct span name, value;
    } *extra_fields;
    size_t extra_field_count;
    bool is_replay;
};

static bool parse_envelope(struct envelope *envelope, struct arena *arena, struct span body)
{
    struct json_scan scan;
    struct span name, value;
    *envelope = (struct envelope){};
    json_enter(&scan, body, '{');
    while (json_next(&scan, &name, &value)) {
        size_t i = 0;
        while (i < FIELD_COUNT && !span_equals_string(name, field_names[i]))
            i++;
        if (i < FIELD_COUNT)
            envelope->fields[i] = value;
        else if (envelope->extra_field_count == MAX_EXTRA_FIELDS)
            return false;
        else
            ARENA_PUSH(arena, envelope->extra_fields, envelope->extra_field_count) =
                (struct extra_field){name, value};
        envelope->is_replay |=
            span_equals_string(name, "idempotentReplay") && span_equals_string(value, "true");
    }
    return !scan.error_message;
}

static struct span merge_extra_fields(struct arena *arena, const struct envelope *envelope)
{
    struct span data = envelope->fields[DATA];
    if (!data.data)
        data = envelope->extra_field_count ? SPAN("{}") : SPAN("null");
    if (!envelope->extra_field_count || *data.data != '{')
        return data;
    struct buffer merged = {.arena = arena};
    buffer_append(&merged, string_trim((struct span){data.data, data.len - 1}));
    for (size_t i = 0; i < envelope->extra_field_count; i++) {
        const struct extra_field *field = &envelope->extra_fields[i];
        if (json_find_member(data, arena_copy(arena, field->name)).data)
            continue;
        json_write_comma(&merged);
        buffer_append_format(&merged, "\"%.*s\":", SPAN_ARG(field->name));
        buffer_append(&merged, field->value);
    }
    buffer_append_byte(&merged, '}');
    return buffer_to_span(&merged);
}

/* Returns nullptr unless `json` is a non-empty string. */
static const char *parse_nonempty_string(struct arena *arena, struct span json)
{
    const cJSON *node =
        span_starts_with(json, "\"") ? json_parse_lenient(arena, json, nullptr) : nullptr;
    return node && *node->valuestring ? node->valuestring : nullptr;
}

/* A failure that came with a 2xx has its reason in the record, and a placeholder in the envelope.
 */
static const char *get_message(struct arena *arena, const struct envelope *envelope, int status)
{
    const char *message = parse_nonempty_string(arena, envelope->fields[ERROR_MESSAGE]);
    if (!message)
        message = parse_nonempty_string(arena, envelope->fields[ERROR]);
    const char *reason =
        parse_nonempty_string(arena, json_find_member(envelope->fields[DATA], "error"));
    return reason && (!message || status < 300) ? reason : message;
}

static bool set_upstream_error(struct call *call, const struct envelope *envelope, int status)
{
    static const struct {
        const char *label;
        enum field field;
    } suffix[] = {{"code", ERROR_CODE}, {"stage", STAGE}, {"traceId", TRACE_ID}};
    struct buffer full_message = {.arena = call->arena};
    const char *message = get_message(call->arena, envelope, status);
    if (message)
        buffer_append(&full_message, string_truncate(span_from_string(message), MAX_MESSAGE_BYTES));
    else
        buffer_append_format(&full_message, "Gateway request failed (%d)", status);
    for (size_t i = 0; i < COUNT(suffix); i++) {
        const char *value = parse_nonempty_string(call->arena, envelope->fields[suffix[i].field]);
        if (value)
            buffer_append_format(&full_message, " %s=%.200s", suffix[i].label, value);
    }
    call->error = (struct call_error){
        .kind = ERROR_UPSTREAM, .message = buffer_to_span(&full_message).data, .status = status};
    call->error.origin.lacks_reason =
        status == 400 && span_equals_string(envelope->fields[ERROR], SCHEMA_ERROR_PLACEHOLDER);
    if (envelope->fields[DATA].data)
        call->error.data = merge_extra_fields(call->arena, envelope);
    return false;
}

static bool has_failure_status(const struct envelope *envelope)
{
    return span_equals_string(envelope->fields[STATUS], "\"failure\"");
}

static bool is_envelope(const struct envelope *envelope)
{
    return envelope->fields[DATA].data || has_failure_status(envelope) ||
           span_equals_string(envelope->fields[STATUS], "\"success\"");
}

static bool has_unknown_status(const struct gateway_record *record)
{
    return span_equals_string(record->status, GATEWAY_UNKNOWN_STATUS);
}

/* Whether the record proves that its transaction ended without being sent. */
static bool has_failed_before_submission(const struct gateway_record *record)
{
    return record->id.data &&
           (!record->status.data || span_equals_string(record->status, "\"failed\"")) &&
           !gateway_record_may_be_submitted(record);
}

/* Prefixes the call's error message with the transaction's id and signature, and marks the outcome
 * as unknown. Returns false. */
static bool fail_unknown(struct call *call, const struct envelope *envelope,
                         const struct gateway_record *record)
{
    const char *id = parse_nonempty_string(call->arena, record->id);
    const char *signature = parse_nonempty_string(call->arena, record->signature);
    struct buffer message = {.arena = call->arena};
    if (id) {
        buffer_append_format(&message, "Transaction %.100s may be paid", id);
        if (span_equals_string(json_find_member(envelope->fields[DATA], "signatureIsTransactionId"),
                               "false"))
            buffer_append_string(&message,
                                 " (it is gasless, so its signature is not its id on chain)");
        else if (signature)
            buffer_append_format(&message, " (signature %.100s)", signature);
        buffer_append_string(&message, ": ");
    }
    buffer_append_string(&message, call->error.message);
    call->error.message = buffer_to_span(&message).data;
    return write_tracker_mark_unknown(call);
}

/* For a response that reports a failure, or that has a record with an unknown outcome. */
static bool fail_with_envelope(struct call *call, const struct envelope *envelope, int status,
                               unsigned write_id)
{
    struct gateway_record record = gateway_record_parse(envelope->fields[DATA]);
    set_upstream_error(call, envelope, status);
    if (span_equals_string(json_find_member(envelope->fields[DATA], "platformStatus"),
                           "\"confirmed\""))
        call->error.message = "the platform reports it as confirmed, but the wallet's balance "
                              "fell by less than the amount, so it may have failed on chain";
    call->error.origin.write_id = write_id;
    if (has_unknown_status(&record))
        return fail_unknown(call, envelope, &record);
    if (!write_id && !envelope->is_replay)
        return false;
    if (!has_failure_status(envelope) || !has_failed_before_submission(&record))
        return fail_unknown(call, envelope, &record);
    /* The reject route does not cancel a queued retry, so it proves nothing about earlier writes.
     */
    return gateway_record_is_rejected(&record) ? write_tracker_mark_rejected(call, write_id)
                                               : write_tracker_mark_target_failed(call, write_id);
}

bool gateway_fail(struct call *call, struct span envelope, unsigned write_id)
{
    struct envelope parts;
    if (!parse_envelope(&parts, call->arena, envelope))
        parts = (struct envelope){};
    return fail_with_envelope(call, &parts, 0, parts.is_replay ? 0 : write_id);
}

static bool fail_rate_limited(struct call *call, const struct envelope *envelope,
                              const struct exchange *exchange)
{
    uint64_t seconds;
    if (!string_to_unsigned(
            &seconds, span_from_string(exchange_get_response_header(exchange, "retry-after"))) ||
        seconds == 0 || seconds > MAX_RETRY_AFTER_S)
        seconds = RATE_LIMIT_WINDOW_S;
    set_upstream_error(call, envelope, exchange->status);
    struct call_error *error = &call->error;
    error->kind = ERROR_RATE_LIMITED;
    error->retry_after_s = (unsigned)seconds;
    error->message = arena_format(call->arena, "The gateway is rate limited; retry after %u s: %s",
                                  error->retry_after_s, error->message);
    return false;
}

/* `error_message` completes "The gateway's response". */
static bool fail_malformed(struct call *call, const struct exchange *exchange,
                           const char *error_message)
{
    call_fail(call, ERROR_UPSTREAM, "The gateway's response (%d) %s", exchange->status,
              error_message);
    call->error.status = exchange->status;
    return exchange->write_id && write_tracker_mark_unknown(call);
}

bool gateway_read_response(struct span *data, struct call *call, const struct exchange *exchange)
{
    if (!exchange_check_response(call, exchange))
        return false;
    struct envelope envelope;
    int status = exchange->status;
    bool is_success = status / 100 == 2;
    bool is_object = parse_envelope(&envelope, call->arena, exchange->response_body);
    if (!is_object)
        envelope = (struct envelope){};
    if (is_success && !is_envelope(&envelope))
        return fail_malformed(call, exchange,
                              is_object ? "has neither data nor a status" : "is not a JSON object");

    unsigned write_id = exchange->write_id;
    enum gateway_route_kind kind =
        write_id ? gateway_classify_route(exchange->url) : GATEWAY_ROUTE_OTHER;
    if (write_id && envelope.is_replay) {
        write_tracker_discard(call);
        write_id = 0;
    }
    if (write_id && kind == GATEWAY_ROUTE_PAYMENT)
        write_tracker_set_target(call, write_id, json_find_member(envelope.fields[DATA], "id"));
    if (status == 429)
        return fail_rate_limited(call, &envelope, exchange);
    if (!is_success && kind == GATEWAY_ROUTE_SIGN && has_failure_status(&envelope)) {
        set_upstream_error(call, &envelope, status);
        return write_tracker_mark_rejected(call, write_id);
    }
    if (!is_success)
        return fail_with_envelope(call, &envelope, status, write_id);
    if (kind == GATEWAY_ROUTE_PAYMENT) {
        /* The gateway reports success with no data when a service's response is truncated. */
        if (!span_starts_with(envelope.fields[DATA], "{"))
            return fail_malformed(call, exchange, "has no transaction record");
        struct gateway_record record = gateway_record_parse(envelope.fields[DATA]);
        if (has_unknown_status(&record))
            return fail_with_envelope(call, &envelope, status, write_id);
    }
    *data = merge_extra_fields(call->arena, &envelope);
    return true;
}

bool gateway_call(struct span *data, struct exchange *exchange, struct call *call,
                  const struct gateway_route *route, cJSON *args)
{
    struct pagination page = {};
    if ((route->paged && !pagination_extract(&page, call, args)) ||
        !gateway_prepare(call, exchange, route, args))
        return false;
    http_perform(call, exchange, 1);
    if (!gateway_read_response(data, call, exchange))
        return false;
    *data = pagination_slice(&page, call->arena, *data);
    return true;
}

bool gateway_is_empty(struct span data)
{
    struct json_scan scan;
    return span_equals_string(data, "null") ||
           ((json_enter(&scan, data, '[') || json_enter(&scan, data, '{')) &&
            !json_next_key(&scan, nullptr));
}

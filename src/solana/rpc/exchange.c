#include "solana/rpc/exchange.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "solana/rpc/node.h"
#include "json/write.h"
#include <curl/curl.h>
#include <stdlib.h>

enum { MAX_MESSAGE_BYTES = 300, MAX_ERROR_BYTES = 64 << 10, DAY_S = 86400 };

enum {
    CODE_BAD_SIGNATURE = -32003,
    CODE_BLOCK_NOT_AVAILABLE = -32004,
    CODE_NODE_UNHEALTHY = -32005,
    CODE_KEY_NOT_INDEXED = -32010,
    CODE_NO_HISTORY = -32011,
    CODE_SCAN_ABORTED = -32012,
    CODE_STATUS_NOT_AVAILABLE = -32014,
    CODE_UNSUPPORTED_VERSION = -32015,
    CODE_SLOT_NOT_REACHED = -32016,
    CODE_ARCHIVE_UNREACHABLE = -32019,
    CODE_CURSOR_NOT_FOUND = -32020,
    CODE_PROVIDER_LIMIT = -32429,
    CODE_METHOD_NOT_FOUND = -32601,
};

struct exchange rpc_exchange_create(struct arena *arena, struct rpc_node *node,
                                    const struct rpc_request *request)
{
    static struct http_header headers[] = {{"content-type", "application/json"}};
    struct buffer body = {.arena = arena};
    buffer_append_string(&body, "{\"jsonrpc\":\"2.0\",\"id\":1");
    json_write_string_member(&body, "method", request->method);
    json_write_raw_member(&body, "params",
                          span_from_string(request->params ? request->params : "[]"));
    buffer_append_byte(&body, '}');
    return (struct exchange){
        .upstream = &node->upstream,
        .method = "POST",
        .url = node->url,
        .headers = headers,
        .header_count = COUNT(headers),
        .body = buffer_to_span(&body),
        .capture_headers = true,
    };
}

int64_t rpc_exchange_get_retry_after_ms(const struct exchange *exchange)
{
    const char *text = exchange_get_response_header(exchange, "retry-after");
    uint64_t seconds;
    if (!text)
        return 0;
    if (string_to_unsigned(&seconds, span_from_string(text)))
        return (seconds < DAY_S ? (int64_t)seconds : DAY_S) * 1000;
    int64_t wait_ms = (int64_t)curl_getdate(text, nullptr) * 1000 - clock_get_unix_ms();
    return wait_ms > 0 ? wait_ms : 0;
}

static enum rpc_status classify_transport_error(const struct exchange *exchange)
{
    if (exchange->is_write && exchange->sent)
        return RPC_OUTCOME_UNKNOWN;
    if (exchange->transport_status == EXCHANGE_CONNECTION_FAILED)
        return RPC_UNREACHABLE;
    return exchange->transport_status == EXCHANGE_TIMED_OUT ||
                   exchange->transport_status == EXCHANGE_CONCURRENCY_LIMIT
               ? RPC_NODE_ERROR
               : RPC_RESOURCE_EXHAUSTED;
}

static enum rpc_status classify_error_code(long code)
{
    switch (code) {
    case 429:
    case CODE_PROVIDER_LIMIT:
        return RPC_THROTTLED;
    case CODE_BLOCK_NOT_AVAILABLE:
    case CODE_SCAN_ABORTED:
    case CODE_STATUS_NOT_AVAILABLE:
    case CODE_SLOT_NOT_REACHED:
    case CODE_ARCHIVE_UNREACHABLE:
    case RPC_CODE_INTERNAL:
        return RPC_TRANSIENT_ERROR;
    case CODE_BAD_SIGNATURE:
    case CODE_UNSUPPORTED_VERSION:
    case RPC_CODE_INVALID_PARAMS:
        return RPC_REJECTED;
    default: /* a provider-specific error */
        return RPC_NODE_ERROR;
    }
}

static bool is_unsupported(long code)
{
    return code == CODE_METHOD_NOT_FOUND || code == CODE_KEY_NOT_INDEXED ||
           code == CODE_NO_HISTORY || code == CODE_CURSOR_NOT_FOUND || code == RPC_CODE_PLAN_LIMIT;
}

/* Returns the feature whose absence `code` reports, or nullptr. */
static const char *get_missing_feature(const char *method, long code)
{
    static const char *const indexed_methods[] = {"getProgramAccounts", "getTokenAccountsByOwner",
                                                  "getTokenAccountsByDelegate",
                                                  "getTokenLargestAccounts"};
    if (code == CODE_NO_HISTORY)
        return "transaction history";
    return (code == CODE_METHOD_NOT_FOUND || code == CODE_KEY_NOT_INDEXED) &&
                   find_name_index(indexed_methods, COUNT(indexed_methods), method) >= 0
               ? "account index"
               : nullptr;
}

long rpc_get_error_code(const struct call_error *error)
{
    struct span code = json_find_member(error->data, "code");
    return code.data ? strtol(code.data, nullptr, 10) : 0;
}

/* `code` is 0 if the response contains no JSON-RPC error. */
static enum rpc_status classify_error_response(const struct exchange *exchange, long code)
{
    bool is_ok = exchange->status / 100 == 2;
    /* sendTransaction returns this code from its preflight, before it queues anything. A proxy's
     * 5xx gives no such guarantee. */
    if (code == CODE_NODE_UNHEALTHY && exchange->status != 429 && (is_ok || !exchange->is_write))
        return RPC_UNHEALTHY;
    if (exchange_may_have_written(exchange))
        return is_ok && code && code != RPC_CODE_INTERNAL ? RPC_REJECTED : RPC_OUTCOME_UNKNOWN;
    if (exchange->status == 429)
        return RPC_THROTTLED;
    if (exchange->status >= 500)
        return RPC_TRANSIENT_ERROR;
    if (is_unsupported(code) || exchange->status == 413)
        return RPC_UNSUPPORTED;
    return is_ok && code ? classify_error_code(code) : RPC_NODE_ERROR;
}

static enum rpc_status fail_with_response(struct call *call, const struct rpc_node *node,
                                          const struct exchange *exchange, const char *method,
                                          struct span text)
{
    const cJSON *error = nullptr;
    if (text.data && text.len <= MAX_ERROR_BYTES)
        error = json_parse_lenient(call->arena, text = rpc_node_redact(node, call->arena, text),
                                   nullptr);
    const cJSON *code_node = json_get(error, "code");
    long code = json_is_number(code_node) ? strtol(code_node->valuestring, nullptr, 10) : 0;
    const char *node_message = json_get_string(error, "message");
    bool is_ok = exchange->status / 100 == 2;

    struct buffer message = {.arena = call->arena};
    buffer_append_format(&message, "%s failed at %s", method, node->upstream.name);
    if (!is_ok)
        buffer_append_format(&message, " with HTTP %d%s", exchange->status,
                             exchange->status == 429 ? " (too many requests)" : "");
    if (node_message)
        buffer_append_format(
            &message, ": %s (code %ld)",
            string_format_excerpt(call->arena, span_from_string(node_message), MAX_MESSAGE_BYTES),
            code);
    else if (is_ok)
        buffer_append_string(&message, ": the response is not a JSON-RPC result");
    const char *missing_feature = get_missing_feature(method, code);
    if (missing_feature)
        buffer_append_format(&message,
                             ". The node has no %s; add a node that has one to SOLANA_RPC_URL",
                             missing_feature);
    call_fail(call, ERROR_UPSTREAM, "%s", buffer_to_span(&message).data);
    call->error.status = is_ok ? 0 : exchange->status;
    call->error.data = node_message ? text : (struct span){};

    enum rpc_status status = classify_error_response(exchange, code);
    if (status == RPC_OUTCOME_UNKNOWN)
        write_tracker_mark_unknown(call);
    else
        write_tracker_mark_rejected(call, exchange->write_id);
    return status;
}

enum rpc_status rpc_exchange_read(struct call *call, const struct rpc_node *node,
                                  const struct exchange *exchange, struct rpc_request *request)
{
    if (!exchange_check_response(call, exchange))
        return classify_transport_error(exchange);
    struct json_scan scan;
    struct span name, value, result = {}, error = {};
    json_enter(&scan, exchange->response_body, '{');
    while (json_next(&scan, &name, &value))
        if (span_equals_string(name, "result"))
            result = value;
        else if (span_equals_string(name, "error") && !span_equals_string(value, "null"))
            error = value;
    if (scan.error_message || error.data || !result.data || exchange->status / 100 != 2)
        return fail_with_response(call, node, exchange, request->method, error);
    request->result = result;
    return RPC_OK;
}

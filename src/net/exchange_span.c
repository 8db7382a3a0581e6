#include "net/exchange_span.h"
#include <stdio.h>

struct trace_span *exchange_spans_start(struct call *call, struct exchange *exchanges, size_t count)
{
    if (!trace_current_span)
        return nullptr;
    struct trace_span *spans = ARENA_NEW(call->arena, struct trace_span, count);
    for (size_t i = 0; i < count; i++) {
        trace_span_start(&spans[i], TRACE_CLIENT, nullptr);
        for (size_t j = 0; j < exchanges[i].header_count; j++)
            if (!exchanges[i].upstream->is_tool_declared &&
                strcmp(exchanges[i].headers[j].name, "traceparent") == 0)
                exchanges[i].headers[j].value = spans[i].traceparent;
    }
    return spans;
}

static const char *get_error_type(enum exchange_status status)
{
    switch (status) {
    case EXCHANGE_COMPLETED:
        return nullptr;
    case EXCHANGE_CONNECTION_FAILED:
        return "connection_failed";
    case EXCHANGE_TIMED_OUT:
        return "timeout";
    case EXCHANGE_CANCELLED:
        return "cancelled";
    default:
        return "limit";
    }
}

void exchange_spans_end(struct trace_span *spans, const struct exchange *exchanges, size_t count)
{
    for (size_t i = 0; spans && i < count; i++) {
        const struct exchange *exchange = &exchanges[i];
        struct trace_span span = spans[i];
        char status[sizeof "-2147483648"];
        snprintf(status, sizeof status, "%d", exchange->status);
        span.name = exchange->method;
        span.duration_us = exchange->duration_us;
        span.error_type = get_error_type(exchange->transport_status);
        span.http_status = span.error_type ? 0 : exchange->status;
        if (span.http_status >= 400)
            span.error_type = status;
        span.attributes[0] = (struct string_pair){"http.request.method", exchange->method};
        span.attributes[1] = (struct string_pair){"solua.upstream", exchange->upstream->name};
        trace_span_submit(&span);
    }
}

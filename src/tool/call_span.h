/* An OpenTelemetry span for each tool call. Both functions do nothing while tracing is off. */
#pragma once
#include "core/call.h"
#include "core/trace_span.h"
#include "tool/tool.h"

struct call_span {
    struct trace_span span;
    const struct trace_span *parent;
    const char *parent_traceparent;
};

/* Makes `span` the thread's current span and the traceparent of `call`, until call_span_end. */
void call_span_start(struct call_span *span, struct call *call);
/* `tool` is nullptr if the name was unknown. */
void call_span_end(struct call_span *span, struct call *call, const struct tool *tool);

#include "tool/call_span.h"
#include "base/os/clock.h"

void call_span_start(struct call_span *span, struct call *call)
{
    if (!trace_is_enabled() || call->caller->is_background)
        return;
    span->parent = trace_current_span;
    span->parent_traceparent = call->traceparent;
    trace_span_start(&span->span, span->parent ? TRACE_INTERNAL : TRACE_SERVER, call->traceparent);
    trace_current_span = &span->span;
    call->traceparent = arena_copy_string(call->arena, span->span.traceparent);
}

/* The name and the gen_ai attributes follow OpenTelemetry's semantic conventions. */
void call_span_end(struct call_span *span, struct call *call, const struct tool *tool)
{
    if (trace_current_span != &span->span)
        return;
    const struct string_pair attributes[TRACE_MAX_ATTRIBUTE_COUNT] = {
        {"gen_ai.operation.name", "execute_tool"},
        {"gen_ai.tool.name", tool ? tool->name : nullptr},
        {"solua.caller", call->caller->name},
        {"solua.role", role_names[call->caller->role]},
        {"solua.trace_id", call->trace_id}};
    memcpy(span->span.attributes, attributes, sizeof attributes);
    span->span.name =
        tool ? arena_format(call->arena, "execute_tool %s", tool->name) : "execute_tool";
    span->span.error_type =
        call->error.kind == ERROR_NONE ? nullptr : error_kind_names[call->error.kind];
    span->span.duration_us = clock_get_monotonic_us() - span->span.start_us;
    trace_span_submit(&span->span);
    trace_current_span = span->parent;
    call->traceparent = span->parent_traceparent;
}

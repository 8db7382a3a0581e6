#include "tool/call_log.h"
#include "core/log.h"
#include "tool/call_metrics.h"
#include "tool/recent_calls.h"

static bool logs_calls = true;

void call_log_disable()
{
    logs_calls = false;
}

/* Returns nullptr for error kinds whose message may quote an argument or an upstream response,
 * which can contain a signed transaction. */
static const char *get_loggable_reason(const struct call_error *error)
{
    bool may_quote = error->kind == ERROR_INVALID || error->kind == ERROR_UPSTREAM ||
                     error->kind == ERROR_OUTCOME_UNKNOWN;
    return error->kind == ERROR_NONE || may_quote ? nullptr : error->message;
}

static enum log_level get_log_level(const struct call *call, const struct tool *tool)
{
    enum error_kind kind = call->error.kind;
    if (kind == ERROR_OUTCOME_UNKNOWN || kind == ERROR_TOOL_ERROR)
        return LOG_WARN;
    return kind != ERROR_NONE || tool->permissions.effect != EFFECT_READ ? LOG_INFO : LOG_DEBUG;
}

static void log_call(const struct call *call, const struct tool *tool, int64_t duration_us)
{
    const struct call_error *error = &call->error;
    enum log_level level = get_log_level(call, tool);
    if (logs_calls && log_is_enabled(level))
        log_event(level, "call", "tool", tool ? tool->name : nullptr, "caller", call->caller->name,
                  "role", role_names[call->caller->role], "outcome", error_kind_names[error->kind],
                  "status",
                  error->status ? arena_format(call->arena, "%d", error->status) : nullptr,
                  "reason", get_loggable_reason(error), "ms",
                  arena_format(call->arena, "%jd", (intmax_t)duration_us / 1000), "traceId",
                  call->trace_id, "traceparent", call->traceparent, "digest",
                  tool ? tool->digest : nullptr, nullptr);
}

void call_log_record_start(const struct call *call)
{
    if (!call->depth)
        totals.in_flight++;
}

void call_log_record_call(const struct call *call, const struct tool *tool, int64_t duration_us)
{
    enum error_kind kind = call->error.kind;
    struct tool_metrics *metrics = metrics_get_for_tool(tool ? tool->name : nullptr);
    histogram_record(&metrics->durations, duration_us);
    if (kind != ERROR_NONE) {
        metrics->errors[kind]++;
        totals.errors[kind] += !call->depth;
    }
    if (!call->depth)
        totals.in_flight--;
    recent_calls_add(call, metrics->tool, get_loggable_reason(&call->error), duration_us);
    log_call(call, tool, duration_us);
}

void call_log_record_rejection(const struct call *call, const char *route)
{
    const struct caller *caller = call->caller;
    const char *reason = get_loggable_reason(&call->error);
    totals.rejections[call->error.kind]++;
    recent_calls_add(call, route ? route : "(no such path)", reason, 0);
    log_event(LOG_INFO, "refused", "what", route, "caller", caller ? caller->name : nullptr, "role",
              caller ? role_names[caller->role] : nullptr, "outcome",
              error_kind_names[call->error.kind], "reason", reason, "traceId", call->trace_id,
              "traceparent", call->traceparent, nullptr);
}

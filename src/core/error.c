#include "core/error.h"
#include "json/write.h"

const char *const error_kind_names[ERROR_KIND_COUNT] = {
    [ERROR_NONE] = "ok",
    [ERROR_INVALID] = "invalid",
    [ERROR_UNAUTHORIZED] = "unauthorized",
    [ERROR_FORBIDDEN] = "forbidden",
    [ERROR_UNKNOWN_TOOL] = "unknown_tool",
    [ERROR_TOO_LARGE] = "too_large",
    [ERROR_RATE_LIMITED] = "rate_limited",
    [ERROR_BUSY] = "busy",
    [ERROR_UPSTREAM] = "upstream",
    [ERROR_UNREACHABLE] = "unreachable",
    [ERROR_TIMEOUT] = "timeout",
    [ERROR_LIMIT] = "limit",
    [ERROR_TOOL_ERROR] = "tool_error",
    [ERROR_OUTCOME_UNKNOWN] = "outcome_unknown",
    [ERROR_DUPLICATE] = "duplicate",
};

void error_write(struct buffer *out, const struct call_error *error)
{
    buffer_append_byte(out, '{');
    json_write_string_member(out, "error", error->message);
    json_write_raw_member(out, "details", SPAN("{"));
    json_write_string_member(out, "kind", error_kind_names[error->kind]);
    if (error->status)
        buffer_append_format(out, ",\"status\":%d", error->status);
    if (error->retry_after_s)
        buffer_append_format(out, ",\"retryAfter\":%u", error->retry_after_s);
    json_write_raw_member(out, "data", error->data);
    buffer_append_string(out, "}}");
}

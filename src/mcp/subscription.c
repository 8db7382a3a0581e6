#include "mcp/subscription.h"
#include "json/write.h"

static const struct {
    const char *filter, *method;
} changes[KIND_COUNT] = {
    [KIND_TOOL] = {"toolsListChanged", "tools/list_changed"},
    [KIND_PROMPT] = {"promptsListChanged", "prompts/list_changed"},
    [KIND_RESOURCE] = {"resourcesListChanged", "resources/list_changed"},
};

bool mcp_subscription_includes_changes(const struct mcp_message *request, enum tool_kind kind)
{
    return !request ||
           json_get_boolean(json_get(request->params, "notifications"), changes[kind].filter);
}

const cJSON *mcp_subscription_get_uris(const struct mcp_message *request)
{
    return request ? json_get(json_get(request->params, "notifications"), "resourceSubscriptions")
                   : nullptr;
}

static struct span format_notification(struct arena *arena, const struct mcp_message *request,
                                       const char *method, const char *extra_params)
{
    struct buffer out = {.arena = arena};
    mcp_open_notification(&out, method);
    if (request) {
        buffer_append_string(&out, "\"_meta\":{\"" MCP_KEY("subscriptionId") "\":");
        json_write(&out, request->id);
        buffer_append_byte(&out, '}');
    }
    buffer_append_string(&out, extra_params);
    mcp_close(&out);
    return buffer_to_span(&out);
}

struct span mcp_subscription_format_accepted(struct arena *arena, const struct mcp_message *request)
{
    struct buffer filters = {.arena = arena};
    buffer_append_string(&filters, ",\"notifications\":{");
    for (enum tool_kind kind = 0; kind < KIND_COUNT; kind++)
        if (mcp_subscription_includes_changes(request, kind))
            json_write_raw_member(&filters, changes[kind].filter, SPAN("true"));
    const cJSON *uris = mcp_subscription_get_uris(request);
    if (uris)
        json_write_raw_member(&filters, "resourceSubscriptions", json_print(arena, uris));
    buffer_append_byte(&filters, '}');
    return format_notification(arena, request, "subscriptions/acknowledged",
                               buffer_to_span(&filters).data);
}

struct span mcp_subscription_format_changed(struct arena *arena, const struct mcp_message *request,
                                            enum tool_kind kind)
{
    return format_notification(arena, request, changes[kind].method, "");
}

struct span mcp_subscription_format_updated(struct arena *arena, const struct mcp_message *request,
                                            const char *uri)
{
    struct buffer member = {.arena = arena};
    buffer_append_string(&member, request ? ",\"uri\":" : "\"uri\":");
    json_write_string(&member, span_from_string(uri));
    return format_notification(arena, request, "resources/updated", buffer_to_span(&member).data);
}

struct span mcp_subscription_format_cancelled(struct arena *arena,
                                              const struct mcp_message *request)
{
    const char *id = arena_format(arena, ",\"requestId\":%s", json_print(arena, request->id).data);
    return format_notification(arena, request, "cancelled", id);
}

struct span mcp_subscription_format_ended(struct arena *arena, const struct mcp_message *request)
{
    struct mcp_response response = {.text.arena = arena};
    mcp_close(mcp_open_result(&response, request));
    return buffer_to_span(&response.text);
}

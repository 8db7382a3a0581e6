#include "mcp/tools.h"
#include "core/trace_context.h"
#include "mcp/compact.h"
#include "mcp/result.h"
#include "mcp/tool_names.h"
#include "sandbox/dispatcher.h"
#include "tool/authorization.h"
#include "tool/call_log.h"
#include "tool/invoke.h"
#include "json/write.h"
#include <math.h>
#include <pthread.h>

struct progress {
    struct mcp_client *client;
    const struct mcp_message *message;
    const cJSON *token;
    double done;
};

/* The item of tools/list for each tool of the snapshot with `generation`. */
static struct {
    pthread_mutex_t lock;
    struct arena arena;
    uint64_t generation;
    struct span *items;
} listing = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void build_listing(const struct snapshot *snapshot)
{
    arena_free(&listing.arena);
    listing.generation = snapshot->generation;
    listing.items = ARENA_NEW(&listing.arena, struct span, snapshot->count);
    struct arena scratch = {};
    struct buffer item = {.arena = &scratch};
    for (size_t i = 0; i < snapshot->count; i++, item.len = 0) {
        mcp_write_tool(&item, snapshot->tools[i]);
        mcp_rewrite_tool_names(&item, 0, snapshot);
        listing.items[i] =
            (struct span){arena_copy(&listing.arena, buffer_to_span(&item)), item.len};
    }
    arena_free(&scratch);
}

static void write_listing(struct buffer *out, const struct snapshot *snapshot,
                          const struct caller *caller)
{
    pthread_mutex_lock(&listing.lock);
    if (!listing.items || listing.generation != snapshot->generation)
        build_listing(snapshot);
    for (size_t i = 0; i < snapshot->count; i++) {
        if (authorization_can_list(caller, snapshot->tools[i])) {
            json_write_comma(out);
            buffer_append(out, listing.items[i]);
        }
    }
    pthread_mutex_unlock(&listing.lock);
}

void mcp_write_tools(struct buffer *out, const struct mcp_client *client)
{
    struct snapshot *snapshot = registry_acquire_snapshot();
    json_write_raw_member(out, "tools", SPAN("["));
    if (client->compact)
        compact_write_tools(out, snapshot, client->call->caller);
    else
        write_listing(out, snapshot, client->call->caller);
    buffer_append_byte(out, ']');
    snapshot_release(snapshot);
}

static void send_progress(struct call *call, double done, double total, const char *text)
{
    struct progress *progress = call->hooks.context;
    if (done <= progress->done)
        return;
    progress->done = done;
    struct buffer out = {.arena = call->arena};
    mcp_open_notification(&out, "progress");
    json_write_name(&out, "progressToken");
    json_write(&out, progress->token);
    buffer_append_format(&out, ",\"progress\":%.17g", done);
    if (total >= 0)
        buffer_append_format(&out, ",\"total\":%.17g", total);
    json_write_string_member(&out, "message", text);
    mcp_close(&out);
    /* A disconnect cancels the call only in modern revisions. */
    if (!progress->client->notify(progress->client, buffer_to_span(&out)) &&
        progress->message->modern)
        call->cancelled = true;
}

static bool dispatch_call(struct mcp_outcome *outcome, struct mcp_client *client, const char *name,
                          cJSON *args)
{
    struct call *call = client->call;
    outcome->tool = client->compact ? nullptr : snapshot_find(call->dispatcher->snapshot, name);
    outcome->has_output_schema = outcome->tool && mcp_has_output_schema(outcome->tool);
    if (client->check_rate_limit && !client->check_rate_limit(client)) {
        call_log_record_rejection(call, "/mcp");
        return false;
    }
    return client->compact ? compact_call(outcome, call, name, args)
                           : tool_invoke(&outcome->result, call, name, args, DEFAULT_MCP_TIMEOUT_S);
}

void mcp_call_tool(struct mcp_response *response, struct mcp_client *client,
                   const struct mcp_message *message)
{
    struct call *call = client->call;
    const char *name = json_get_string(message->params, "name");
    if (!name) {
        mcp_fail(response, message, MCP_INVALID_PARAMS, "params.name must be a tool's name");
        return;
    }
    struct progress progress = {client, message, json_get(message->meta, "progressToken"),
                                -INFINITY};
    call->hooks.context = &progress;
    call->hooks.on_progress = client->notify && mcp_is_id(progress.token) ? send_progress : nullptr;
    if (!call->traceparent)
        call->traceparent = trace_parse_parent(json_get_string(message->meta, "traceparent"));

    struct mcp_outcome outcome = {
        .lacks_audio = span_equals_string(span_from_string(client->revision), MCP_FIRST_REVISION)};
    struct dispatcher dispatcher = {.snapshot = registry_acquire_snapshot()};
    call->dispatcher = &dispatcher;
    bool ok = dispatch_call(&outcome, client, name, json_get(message->params, "arguments"));
    bool is_known = client->compact ? compact_has_tool(name) : outcome.tool != nullptr;
    if (!ok && !is_known && call->error.kind == ERROR_UNKNOWN_TOOL) {
        mcp_fail(response, message, MCP_INVALID_PARAMS, "%s", call->error.message);
    } else {
        struct buffer *out =
            mcp_open_tool_result(response, message, ok ? ERROR_NONE : call->error.kind);
        if (ok)
            mcp_write_success(out, &outcome);
        else
            mcp_write_failure(out, &outcome, &call->error);
        mcp_close(out);
    }
    snapshot_release(dispatcher.snapshot);
    call->dispatcher = nullptr;
    call->hooks.context = nullptr;
    call->hooks.on_progress = nullptr;
}

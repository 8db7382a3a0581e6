#include "mcp/protocol.h"
#include "base/embedded.h"
#include "base/string.h"
#include "mcp/providers.h"
#include "mcp/resource_updates.h"
#include "mcp/tools.h"
#include "json/write.h"

enum { MAX_BATCH = 100 };
enum protocol_family { LEGACY = 1, MODERN = 2 };

static void write_capabilities(struct buffer *out, const struct mcp_client *client)
{
    buffer_append_string(out, ",\"capabilities\":{\"tools\":{\"listChanged\":true},"
                              "\"prompts\":{\"listChanged\":true},"
                              "\"resources\":{\"listChanged\":true,\"subscribe\":true},"
                              "\"completions\":{}},\"instructions\":\"");
    if (client->compact)
        json_write_escaped(out, embedded_find("mcp/instructions_compact.txt"));
    json_write_escaped(out, string_trim(embedded_find("mcp/instructions.txt")));
    buffer_append_byte(out, '"');
}

static void handle_initialize(struct mcp_response *response, struct mcp_client *client,
                              const struct mcp_message *message)
{
    const char *requested =
        mcp_find_legacy_revision(json_get_string(message->params, "protocolVersion"));
    client->revision = requested ? requested : mcp_get_newest_legacy_revision();
    struct buffer *out = mcp_open_result(response, message);
    json_write_string_member(out, "protocolVersion", client->revision);
    json_write_raw_member(out, "serverInfo", SPAN(MCP_SERVER_INFO));
    write_capabilities(out, client);
    mcp_close(out);
}

static void handle_discover(struct mcp_response *response, struct mcp_client *client,
                            const struct mcp_message *message)
{
    struct buffer *out = mcp_open_result(response, message);
    json_write_name(out, "supportedVersions");
    mcp_write_revisions(out);
    write_capabilities(out, client);
    mcp_write_caching(out, message);
    mcp_close(out);
}

static void handle_ping(struct mcp_response *response, struct mcp_client *,
                        const struct mcp_message *message)
{
    mcp_close(mcp_open_result(response, message));
}

static void handle_list(struct mcp_response *response, struct mcp_client *client,
                        const struct mcp_message *message)
{
    const cJSON *cursor = json_get(message->params, "cursor");
    if (cursor && !cJSON_IsNull(cursor) && !json_string_equals(cursor, "")) {
        mcp_fail(response, message, MCP_INVALID_PARAMS,
                 "The cursor is not known: the list is one page");
        return;
    }
    struct buffer *out = mcp_open_result(response, message);
    const char *name =
        strcmp(message->method, "resources/templates/list") == 0
            ? "resourceTemplates"
            : arena_copy(out->arena, (struct span){message->method, strcspn(message->method, "/")});
    if (strcmp(name, "tools") == 0)
        mcp_write_tools(out, client);
    else
        mcp_write_providers(out, client->call->caller, name);
    mcp_write_caching(out, message);
    mcp_close(out);
}

static void handle_listen(struct mcp_response *response, struct mcp_client *client,
                          const struct mcp_message *message)
{
    if (!cJSON_IsObject(json_get(message->params, "notifications")))
        mcp_fail(response, message, MCP_INVALID_PARAMS, "params.notifications must be an object");
    else if (mcp_check_resource_subscriptions(response, client, message))
        client->subscribe(client, response, message);
}

static const struct method {
    const char *name;
    unsigned families;
    void (*serve)(struct mcp_response *, struct mcp_client *, const struct mcp_message *);
} methods[] = {
    {"tools/call", LEGACY | MODERN, mcp_call_tool},
    {"tools/list", LEGACY | MODERN, handle_list},
    {"prompts/list", LEGACY | MODERN, handle_list},
    {"prompts/get", LEGACY | MODERN, mcp_call_provider},
    {"resources/list", LEGACY | MODERN, handle_list},
    {"resources/templates/list", LEGACY | MODERN, handle_list},
    {"resources/read", LEGACY | MODERN, mcp_call_provider},
    {"completion/complete", LEGACY | MODERN, mcp_call_provider},
    {"resources/subscribe", LEGACY, mcp_handle_resource_subscription},
    {"resources/unsubscribe", LEGACY, mcp_handle_resource_subscription},
    {"initialize", LEGACY, handle_initialize},
    {"ping", LEGACY, handle_ping},
    {"server/discover", MODERN, handle_discover},
    {"subscriptions/listen", MODERN, handle_listen},
};

bool mcp_may_block(const cJSON *json)
{
    for (const struct method *method = methods; method < methods + COUNT(methods); method++)
        if (json_member_equals(json, "method", method->name))
            return method->serve == mcp_call_tool || method->serve == mcp_call_provider;
    return cJSON_IsArray(json);
}

/* If `rejection_reason` is set, responds with an error and does not run the message. */
static void serve_message(struct mcp_response *response, struct mcp_client *client, cJSON *json,
                          bool batched, const char *rejection_reason)
{
    struct mcp_message message;
    if (!mcp_read(&message, response, json, client->headers) || !message.id || !message.method)
        return;
    if (batched && (message.modern || strcmp(message.method, "initialize") == 0)) {
        mcp_fail(response, &message, MCP_INVALID_REQUEST, "This message cannot be part of a batch");
        return;
    }
    if (rejection_reason) {
        mcp_fail(response, &message, MCP_INTERNAL_ERROR,
                 "The server %s; this message was not run, so send it again shortly",
                 rejection_reason);
        return;
    }
    for (const struct method *method = methods; method < methods + COUNT(methods); method++) {
        if (strcmp(method->name, message.method) == 0 &&
            method->families & (message.modern ? MODERN : LEGACY)) {
            method->serve(response, client, &message);
            return;
        }
    }
    mcp_fail(response, &message, MCP_METHOD_NOT_FOUND, "Method not found: %s",
             string_format_excerpt(response->text.arena, span_from_string(message.method), 100));
}

static bool check_batch(struct mcp_response *response, const struct mcp_client *client,
                        const cJSON *batch)
{
    if (client->revision && strcmp(client->revision, MCP_DEFAULT_REVISION) != 0)
        return mcp_fail(response, nullptr, MCP_INVALID_REQUEST,
                        "Only protocol version " MCP_DEFAULT_REVISION
                        " has batches; send one message");
    int size = cJSON_GetArraySize(batch);
    return (size > 0 && size <= MAX_BATCH) ||
           mcp_fail(response, nullptr, MCP_INVALID_REQUEST,
                    "A batch must contain 1 to %d messages, but has %d", MAX_BATCH, size);
}

static void serve_batch(struct mcp_response *response, struct mcp_client *client,
                        const cJSON *batch)
{
    struct buffer *out = &response->text;
    const char *rejection_reason = nullptr;
    JSON_FOR_EACH (json, batch) {
        struct mcp_response part = {.text.arena = out->arena};
        write_tracker_reset(client->call);
        serve_message(&part, client, json, true, rejection_reason);
        /* A batch must not delay shutdown, or bypass the memory limit for responses. */
        if (client->is_shutting_down && client->is_shutting_down())
            rejection_reason = "is stopping";
        else if (!arena_reserve(out->arena, 2 * part.text.len))
            rejection_reason = "exceeded its memory limit (SOLUA_MEMORY_BYTES)";
        if (!part.text.len)
            continue;
        buffer_append_byte(out, out->len ? ',' : '[');
        buffer_append(out, buffer_to_span(&part.text));
        response->status = 200;
    }
    buffer_append_string(out, out->len ? "]" : "");
}

void mcp_serve(struct mcp_response *response, struct mcp_client *client, cJSON *json)
{
    if (!cJSON_IsArray(json))
        serve_message(response, client, json, false, nullptr);
    else if (check_batch(response, client, json))
        serve_batch(response, client, json);
}

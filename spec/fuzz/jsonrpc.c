/* Fuzzes an MCP message over stdio and HTTP. Each response must be one line of valid JSON. */
#include "core/settings.h"
#include "mcp/protocol.h"
#include "mcp/subscription.h"
#include "support/fuzz.h"
#include "tool/loader/loader.h"

static void assert_json_line(struct span text)
{
    struct json_scan scan;
    EXPECT(json_scan(&scan, text, JSON_MAX_DEPTH) && !memchr(text.data, '\n', text.len));
}

static bool notify(struct mcp_client *, struct span notification)
{
    assert_json_line(notification);
    return true;
}

static void subscribe(struct mcp_client *client, struct mcp_response *,
                      const struct mcp_message *request)
{
    (void)mcp_subscription_includes_changes(request, KIND_TOOL);
    assert_json_line(mcp_subscription_format_accepted(client->call->arena, request));
    assert_json_line(mcp_subscription_format_changed(client->call->arena, request, KIND_TOOL));
    JSON_FOR_EACH (uri, mcp_subscription_get_uris(request))
        assert_json_line(
            mcp_subscription_format_updated(client->call->arena, request, uri->valuestring));
    assert_json_line(mcp_subscription_format_ended(client->call->arena, request));
}

/* Serves `input`. If `over_http` is true, the headers mirror the message's version, method and
 * name. */
static void serve_message(struct call *call, struct span input, bool over_http, bool compact)
{
    struct mcp_response response = {.text.arena = call->arena};
    cJSON *json = mcp_parse(&response, input);
    const cJSON *params = json_get(json, "params");
    struct mcp_headers headers = {
        .version = json_get_string(json_get(params, "_meta"), MCP_KEY("protocolVersion")),
        .method = json_get_string(json, "method"),
        .name = json_get_string(params, "name"),
    };
    struct mcp_client client = {.call = call,
                                .headers = over_http ? &headers : nullptr,
                                .revision = MCP_DEFAULT_REVISION,
                                .compact = compact,
                                .notify = notify,
                                .subscribe = subscribe};
    if (json)
        mcp_serve(&response, &client, json);
    if (response.text.len)
        assert_json_line(buffer_to_span(&response.text));
}

void fuzz_run_input(struct call *call, struct span input)
{
    static struct arena persistent_arena;
    if (!settings.only) {
        settings.only = "wallet.balance,wallet.list,tx.create,policy.create";
        settings.max_result_bytes = 256;
        EXPECT(!loader_start(&persistent_arena, (struct loader_options){.mock_secrets = true}));
    }
    serve_message(call, input, false, false);
    serve_message(call, input, true, true);
}

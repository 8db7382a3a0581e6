#include "mcp/resource_updates.h"
#include "mcp/providers.h"
#include "mcp/subscription.h"
#include "tool/authorization.h"
#include "tool/registry.h"

static bool check_subscribable(struct call *call, const char *uri, bool allows_template)
{
    struct snapshot *snapshot = registry_acquire_snapshot();
    const struct tool *resource = mcp_find_resource(call, snapshot, uri);
    bool ok = resource;
    if (ok && json_get_first_child(json_get(resource->definition, "tools")))
        ok = call_fail(call, ERROR_INVALID,
                       "Cannot subscribe to %s: it is computed from tool calls, so it changes with "
                       "no notification; poll it with resources/read",
                       uri);
    else if (ok && !allows_template && json_get(resource->definition, "template"))
        ok = call_fail(call, ERROR_INVALID,
                       "Cannot subscribe to %s: a URI of a template requires stdio, or protocol "
                       "version " MCP_MODERN,
                       uri);
    snapshot_release(snapshot);
    return ok;
}

void mcp_handle_resource_subscription(struct mcp_response *response, struct mcp_client *client,
                                      const struct mcp_message *message)
{
    const char *uri = json_get_string(message->params, "uri");
    bool is_subscribed = strcmp(message->method, "resources/subscribe") == 0;
    bool has_state = client->set_uri_subscription;
    if (!uri)
        mcp_fail(response, message, MCP_INVALID_PARAMS, "params.uri must be a string");
    else if ((is_subscribed && !check_subscribable(client->call, uri, has_state)) ||
             (has_state && !client->set_uri_subscription(client, uri, is_subscribed)))
        mcp_write_provider_error(response, message, &client->call->error, uri);
    else
        mcp_close(mcp_open_result(response, message));
}

bool mcp_check_resource_subscriptions(struct mcp_response *response, struct mcp_client *client,
                                      const struct mcp_message *message)
{
    const cJSON *uris = mcp_subscription_get_uris(message);
    bool is_valid =
        !uris || (cJSON_IsArray(uris) && cJSON_GetArraySize(uris) <= MAX_SUBSCRIBED_URIS);
    JSON_FOR_EACH (uri, uris)
        is_valid = is_valid && cJSON_IsString(uri);
    if (!is_valid)
        return mcp_fail(response, message, MCP_INVALID_PARAMS,
                        "params.notifications.resourceSubscriptions must be an array of at most %d "
                        "strings",
                        MAX_SUBSCRIBED_URIS);
    JSON_FOR_EACH (uri, uris) {
        if (!check_subscribable(client->call, uri->valuestring, true)) {
            mcp_write_provider_error(response, message, &client->call->error, uri->valuestring);
            return false;
        }
    }
    return true;
}

/* Adds each fixed URI that `caller` may read in `snapshot`, and whose file differs in `other`. */
static void add_updated_fixed_uris(cJSON *updated, struct arena *arena, const struct caller *caller,
                                   const struct snapshot *snapshot, const struct snapshot *other)
{
    for (size_t i = 0; i < snapshot->providers.count; i++) {
        const struct tool *provider = snapshot->providers.tools[i];
        const char *uri = json_get_string(json_get(provider->definition, "listing"), "uri");
        bool is_new = uri && snapshot_find_provider(other, provider->name) != provider;
        JSON_FOR_EACH (added, updated)
            is_new = is_new && !json_string_equals(added, uri);
        if (is_new && authorization_can_use_provider(caller, snapshot, provider))
            json_push_string(arena, updated, uri);
    }
}

/* A lookup that exceeds a limit counts as an update, so that no notification is lost. */
static bool is_uri_updated(const struct caller *caller, const char *uri,
                           const struct snapshot *previous, const struct snapshot *current)
{
    struct arena scratch = {};
    struct call call = {.arena = &scratch, .caller = caller};
    const struct tool *resource = mcp_find_resource(&call, previous, uri);
    bool is_updated = resource != mcp_find_resource(&call, current, uri) ||
                      (!resource && call.error.kind != ERROR_UNKNOWN_TOOL);
    arena_free(&scratch);
    return is_updated;
}

cJSON *mcp_list_updated_uris(struct arena *arena, const struct caller *caller, const cJSON *uris,
                             const struct snapshot *previous, const struct snapshot *current)
{
    cJSON *updated = json_new_array(arena);
    if (previous->changed_in[KIND_RESOURCE] == current->changed_in[KIND_RESOURCE])
        return updated;
    if (!uris) {
        add_updated_fixed_uris(updated, arena, caller, previous, current);
        add_updated_fixed_uris(updated, arena, caller, current, previous);
    }
    JSON_FOR_EACH (uri, uris)
        if (is_uri_updated(caller, uri->valuestring, previous, current))
            json_push_string(arena, updated, uri->valuestring);
    return updated;
}

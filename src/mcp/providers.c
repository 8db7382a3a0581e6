#include "mcp/providers.h"
#include "core/trace_context.h"
#include "mcp/tool_names.h"
#include "sandbox/dispatcher.h"
#include "tool/authorization.h"
#include "tool/call_log.h"
#include "tool/embedded_script.h"
#include "tool/invoke.h"
#include "json/write.h"

static struct embedded_script script = {.path = "mcp/providers.lua"};

static const char *get_list_name(const struct tool *provider)
{
    return provider->kind == KIND_PROMPT                ? "prompts"
           : json_get(provider->definition, "template") ? "resourceTemplates"
                                                        : "resources";
}

void mcp_write_providers(struct buffer *out, const struct caller *caller, const char *name)
{
    struct snapshot *snapshot = registry_acquire_snapshot();
    size_t start = out->len;
    json_write_raw_member(out, name, SPAN("["));
    for (size_t i = 0; i < snapshot->providers.count; i++) {
        const struct tool *provider = snapshot->providers.tools[i];
        if (strcmp(get_list_name(provider), name) != 0 ||
            !authorization_can_use_provider(caller, snapshot, provider))
            continue;
        json_write_comma(out);
        json_write(out, json_get(provider->definition, "listing"));
    }
    buffer_append_byte(out, ']');
    mcp_rewrite_tool_names(out, start, snapshot);
    snapshot_release(snapshot);
}

/* Returns the definition of `provider`, with its name as `id`. */
static cJSON *copy_definition(struct arena *arena, const struct tool *provider)
{
    cJSON *definition = json_copy_members(arena, provider->definition);
    json_add_string(arena, definition, "id", provider->name);
    return definition;
}

/* Returns the definitions that the caller may use. */
static cJSON *list_definitions(const struct call *call, const struct snapshot *snapshot)
{
    cJSON *definitions = json_new_array(call->arena);
    for (size_t i = 0; i < snapshot->providers.count; i++) {
        const struct tool *provider = snapshot->providers.tools[i];
        if (authorization_can_use_provider(call->caller, snapshot, provider))
            json_push(definitions, copy_definition(call->arena, provider));
    }
    return definitions;
}

/* Runs the function `step` of the script on `request`. A result of null means "not found". */
static bool run_step(struct span *json, struct call *call, const char *step, const cJSON *request)
{
    cJSON *args = json_copy_members(call->arena, request);
    json_add_string(call->arena, args, "step", step);
    if (!embedded_script_run(json, call, &script, args))
        return false;
    const char *method = json_get_string(request, "method");
    const cJSON *reference = json_get(json_get(request, "params"), "ref");
    bool is_prompt =
        strcmp(method, "prompts/get") == 0 || json_member_equals(reference, "type", "ref/prompt");
    return !span_equals_string(*json, "null") ||
           call_fail(call, ERROR_UNKNOWN_TOOL, "%s not found", is_prompt ? "Prompt" : "Resource");
}

/* Returns the provider that `request` names, and sets `*arguments`; or fails `call`. */
static const struct tool *resolve_provider(cJSON **arguments, struct call *call,
                                           const struct snapshot *snapshot, const cJSON *request)
{
    struct span json;
    cJSON *args = json_copy_members(call->arena, request);
    json_add(args, "definitions", list_definitions(call, snapshot));
    if (!run_step(&json, call, "resolve", args))
        return nullptr;
    cJSON *target = json_parse_lenient(call->arena, json, nullptr);
    if (!target) {
        call_fail_busy(call);
        return nullptr;
    }
    *arguments = json_get(target, "arguments");
    return snapshot_find_provider(snapshot, json_get_string(target, "id"));
}

const struct tool *mcp_find_resource(struct call *call, const struct snapshot *snapshot,
                                     const char *uri)
{
    struct arena *arena = call->arena;
    cJSON *request = json_new_object(arena), *arguments;
    json_add_string(arena, request, "method", "resources/read");
    json_add_string(arena, json_add(request, "params", json_new_object(arena)), "uri", uri);
    return resolve_provider(&arguments, call, snapshot, request);
}

bool mcp_run_provider(struct span *json, struct call *call, const char *method, const cJSON *params,
                      const char *revision)
{
    struct arena *arena = call->arena;
    cJSON *request = json_new_object(arena);
    json_add_string(arena, request, "method", method);
    json_add_string(arena, request, "revision", revision);
    json_add(request, "params",
             cJSON_IsObject(params) ? json_copy_members(arena, params) : json_new_object(arena));
    cJSON *arguments;
    const struct tool *provider =
        resolve_provider(&arguments, call, call->dispatcher->snapshot, request);
    if (!provider)
        return false;
    bool is_completion = strcmp(method, "completion/complete") == 0;
    struct tool_result result = {.json = SPAN("null")};
    if ((!is_completion || json_get_boolean(provider->definition, "hasComplete")) &&
        !tool_invoke_provider(&result, call, provider, arguments, is_completion))
        return false;
    json_add(request, "definition", copy_definition(arena, provider));
    json_add(request, "output", json_new_string_span(arena, result.json));
    json_add_boolean(arena, request, "isContent", result.is_content);
    if (run_step(json, call, "format", request))
        return true;
    /* The script rejected the result of the provider, which is not the fault of the caller. */
    if (call->error.kind == ERROR_INVALID)
        call->error.kind = ERROR_TOOL_ERROR;
    return false;
}

static enum mcp_error get_error_code(const struct mcp_message *message,
                                     const struct call_error *error)
{
    bool is_not_found = error->kind == ERROR_UNKNOWN_TOOL || error->status == 404;
    if (is_not_found && !message->modern &&
        span_starts_with(span_from_string(message->method), "resources/"))
        return MCP_RESOURCE_NOT_FOUND;
    return is_not_found || error->kind == ERROR_INVALID || error->kind == ERROR_FORBIDDEN
               ? MCP_INVALID_PARAMS
               : MCP_INTERNAL_ERROR;
}

void mcp_write_provider_error(struct mcp_response *response, const struct mcp_message *message,
                              const struct call_error *error, const char *uri)
{
    struct buffer *out =
        mcp_open_error(response, message, get_error_code(message, error), error->message);
    /* A client reads no JSON-RPC error from a 503. */
    response->status = 200;
    json_write_raw_member(out, "data", SPAN("{"));
    json_write_string_member(out, "kind", error_kind_names[error->kind]);
    json_write_string_member(out, "uri", uri);
    buffer_append_byte(out, '}');
    mcp_close(out);
}

void mcp_call_provider(struct mcp_response *response, struct mcp_client *client,
                       const struct mcp_message *message)
{
    struct call *call = client->call;
    const char *uri = json_get_string(message->params, "uri");
    if (client->check_rate_limit && !client->check_rate_limit(client)) {
        call_log_record_rejection(call, "/mcp");
        mcp_write_provider_error(response, message, &call->error, uri);
        return;
    }
    if (!call->traceparent)
        call->traceparent = trace_parse_parent(json_get_string(message->meta, "traceparent"));
    struct dispatcher dispatcher = {.snapshot = registry_acquire_snapshot()};
    struct span json;
    call->dispatcher = &dispatcher;
    if (mcp_run_provider(&json, call, message->method, message->params, client->revision)) {
        struct buffer *out = mcp_open_result(response, message);
        json_write_comma(out);
        buffer_append(out, (struct span){json.data + strlen("{"), json.len - strlen("{}")});
        if (strcmp(message->method, "resources/read") == 0)
            mcp_write_caching(out, message);
        mcp_close(out);
    } else {
        mcp_write_provider_error(response, message, &call->error, uri);
    }
    call->dispatcher = nullptr;
    snapshot_release(dispatcher.snapshot);
}

#include "tool/invoke.h"
#include "approval/request.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/settings.h"
#include "gateway/id_hints.h"
#include "journal/recorder.h"
#include "net/redact.h"
#include "net/route.h"
#include "sandbox/dispatcher.h"
#include "tool/authorization.h"
#include "tool/call_log.h"
#include "tool/call_span.h"
#include "tool/code_digest.h"
#include "tool/confinement.h"
#include "tool/forward.h"
#include "tool/hold.h"
#include "tool/registration_sync.h"

enum { MAX_CALL_DEPTH = 8 };

/* As a timeout: the tool has none of its own, and runs until the deadline of its parent call. */
enum { INHERIT_DEADLINE = 0 };

static bool check_output(struct call *call, const struct tool *tool,
                         const struct tool_result *result)
{
    struct json_error error;
    const cJSON *value = json_parse_lenient(call->arena, result->json, &error);
    if (!value)
        return call_fail_busy(call);
    return schema_validate(tool->output, call->arena, value, &error.message) ||
           call_fail(call, ERROR_TOOL_ERROR, "%s gave a result that breaks its output schema: %s",
                     tool->name, error.message);
}

/* Prepends the malformed ids in `args` to the error, because the gateway does not report which
 * argument it rejected. */
static void add_malformed_id_hints(struct call *call, const struct tool *tool, const cJSON *args)
{
    const char *hints = gateway_find_malformed_ids(tool->input, call->arena, args);
    if (!hints)
        return;
    call->error.message = arena_format(call->arena, "%s: %s", hints, call->error.message);
    call->error.origin.lacks_reason = false;
}

static bool validate_and_run_handler(struct tool_result *result, struct call *call,
                                     const struct tool *tool, cJSON *args)
{
    if (tool->kind != KIND_TOOL && call->dispatcher->is_completion)
        return script_run_complete(result, call, &tool->script, args);
    const char *error_message;
    /* An operator's blank may be an unset variable, and dropping it could drop a restriction. */
    enum blank_policy blanks =
        tool->permissions.effect == EFFECT_ADMIN ? BLANKS_ARE_INVALID : BLANKS_ARE_ABSENT;
    if (!schema_check_arguments(tool->input, call->arena, args, blanks, &error_message))
        return call_fail(call, ERROR_INVALID, "%s", error_message);
    struct pagination page = {};
    /* Confinement removes arguments, which a held call must keep. */
    if (call->caller->is_scoped)
        args = json_copy_members(call->arena, args);
    if (!confinement_check_arguments(&page, call, tool, args))
        return false;
    if (tool->permissions.effect != EFFECT_READ)
        recorder_get_current(call)->arguments = args;
    *result = (struct tool_result){};
    if (!hold_check_field(call, tool, args))
        return false;
    if (tool->forward)
        return forward_run(result, call, tool, args);
    bool ok = tool->http_route ? http_route_call(&result->json, call, tool->http_route, args)
              : tool->route ? gateway_call(&result->json, &(struct exchange){}, call, tool->route,
                                           json_copy_members(call->arena, args))
                            : script_run(result, call, &tool->script, args);
    if (ok && tool->route && tool->route->has_empty_handler && gateway_is_empty(result->json))
        ok = script_run(&(struct tool_result){}, call, &tool->script, args);
    if (!ok && call->error.origin.lacks_reason)
        add_malformed_id_hints(call, tool, args);
    return ok && confinement_filter_result(&result->json, call, tool, &page) &&
           (!tool->output || check_output(call, tool, result));
}

/* Shortens the deadline of `call` to the timeout of `tool`, or else to `default_timeout_ms`. */
static void apply_timeout(struct call *call, const struct tool *tool, int64_t default_timeout_ms)
{
    int64_t timeout_ms = tool->timeout_ms ? tool->timeout_ms : default_timeout_ms;
    int64_t deadline_ms = clock_get_monotonic_ms() + timeout_ms;
    if (timeout_ms != INHERIT_DEADLINE && deadline_ms < call->deadline_ms) {
        call->deadline_ms = deadline_ms;
        call->timeout_ms = timeout_ms;
    }
}

/* Runs the authorized `tool` with its own permissions, deadline, journal entry and approval frame,
 * then restores those of the parent. `approved` is the approval record, or nullptr. */
static bool run_in_call_frame(struct tool_result *result, struct call *call,
                              const struct tool *tool, cJSON *args, int64_t default_timeout_ms,
                              const cJSON *approved)
{
    const struct tool_permissions *parent_permissions = call->permissions;
    struct derived_secrets derived_secrets = {}, *parent_secrets = call->derived_secrets;
    int64_t parent_deadline_ms = call->deadline_ms, parent_timeout_ms = call->timeout_ms;
    struct write_tracker checkpoint = call->write_tracker;
    call->permissions = call_get_environment(call)->resolve_secrets(call, &tool->permissions);
    call->derived_secrets = &derived_secrets;
    apply_timeout(call, tool, default_timeout_ms);
    call->depth++;
    struct recorder recorder;
    bool is_recorded = tool->permissions.effect != EFFECT_READ || approved;
    if (is_recorded)
        recorder_begin(&recorder, call, tool->name, tool->is_critical);
    struct approval_frame frame;
    hold_begin(&frame, call, tool, approved);
    args = args && !cJSON_IsNull(args) ? args : json_new_object(call->arena);
    bool ok = validate_and_run_handler(result, call, tool, args);
    if (frame.reason && !is_recorded && !call->dispatcher->provider) {
        recorder_begin(&recorder, call, tool->name, false);
        is_recorded = true;
    }
    ok = hold_end(call, tool, args, ok);
    if (!ok)
        write_tracker_finalize_error(call, checkpoint);
    if (is_recorded)
        recorder_end(&recorder, call, ok);
    ok = hold_set_result(result, call, &frame) || ok;
    call->depth--;
    call->deadline_ms = parent_deadline_ms;
    call->timeout_ms = parent_timeout_ms;
    call->permissions = parent_permissions;
    call->derived_secrets = parent_secrets;
    arena_free(&derived_secrets.arena);
    return ok;
}

/* Looks up, authorizes, runs and logs the tool `name`. */
static bool dispatch_by_name(struct tool_result *result, struct call *call, const char *name,
                             cJSON *args, int64_t default_timeout_ms)
{
    int64_t started_us = clock_get_monotonic_us();
    const struct tool *tool = call->depth ? nullptr : call->dispatcher->provider;
    tool = tool ? tool : snapshot_find(call->dispatcher->snapshot, name);
    bool ok = false;
    call->error = (struct call_error){};
    struct call_span span;
    call_span_start(&span, call);
    call_log_record_start(call);
    if (!tool)
        call_fail(call, ERROR_UNKNOWN_TOOL, "Unknown MCP tool: %s",
                  string_format_excerpt(call->arena, span_from_string(name), 200));
    else if (authorization_check_call(call, tool))
        ok = run_in_call_frame(result, call, tool, args, default_timeout_ms, nullptr);
    call_log_record_call(call, tool, clock_get_monotonic_us() - started_us);
    call_span_end(&span, call, tool);
    return ok;
}

static bool invoke_from_tool(struct span *json, struct call *call, const char *name, cJSON *args)
{
    struct tool_result result;
    if (call->depth >= MAX_CALL_DEPTH)
        return call_fail(call, ERROR_LIMIT, "ctx.call exceeded its depth limit of %d tools",
                         MAX_CALL_DEPTH);
    const struct tool *provider = call->depth == 1 ? call->dispatcher->provider : nullptr;
    if (provider && !authorization_check_declared(call, provider, name))
        return false;
    if (!call_check_active(call) || !dispatch_by_name(&result, call, name, args, INHERIT_DEADLINE))
        return false;
    *json = result.json;
    return true;
}

/* The caller's filter applies to the tool that it called, which is `via` for a nested call. */
static bool run_approved(struct span *json, bool *is_held, struct call *call, const cJSON *record)
{
    int64_t started_us = clock_get_monotonic_us();
    const char *name = json_get_string(record, "tool"), *via = json_get_string(record, "via");
    const struct tool *tool = snapshot_find(call->dispatcher->snapshot, name);
    const struct tool *outermost = via ? snapshot_find(call->dispatcher->snapshot, via) : tool;
    if (!tool || !outermost ||
        !json_member_equals(json_get(record, "internal"), "digest",
                            tool_compute_code_digest(call->arena, tool)))
        return call_fail(call, ERROR_FORBIDDEN,
                         "%s or one of its modules was changed or removed after the request",
                         outermost ? name : via);
    if (!authorization_check_call(call, outermost))
        return false;
    call->depth = 1;
    if (!authorization_check_call(call, tool))
        return false;
    struct call_span span;
    call_span_start(&span, call);
    struct tool_result result = {};
    bool ok = run_in_call_frame(&result, call, tool,
                                json_copy(call->arena, json_get(record, "arguments")),
                                INHERIT_DEADLINE, record);
    call_log_record_call(call, tool, clock_get_monotonic_us() - started_us);
    call_span_end(&span, call, tool);
    *json = result.json;
    *is_held = result.is_held;
    return ok;
}

/* Completes `dispatcher`, which has only the members for a provider, and uses it for the call. */
static bool invoke_with_dispatcher(struct tool_result *result, struct call *call,
                                   struct dispatcher dispatcher, const char *name, cJSON *args,
                                   unsigned default_timeout_s)
{
    struct dispatcher *parent = call->dispatcher;
    dispatcher.snapshot = parent ? parent->snapshot : registry_acquire_snapshot();
    dispatcher.invoke = invoke_from_tool;
    dispatcher.registration_hooks = &registration_sync_hooks;
    dispatcher.run_approved = run_approved;
    call->dispatcher = &dispatcher;
    if (!call->depth)
        call->root_arena = call->arena;
    call->deadline_ms = INT64_MAX;
    uint64_t timeout_s = settings.timeout_s ? settings.timeout_s : default_timeout_s;
    bool ok = dispatch_by_name(result, call, name, args, (int64_t)timeout_s * 1000);
    if (!parent)
        snapshot_release(dispatcher.snapshot);
    call->dispatcher = parent;
    return ok;
}

bool tool_invoke(struct tool_result *result, struct call *call, const char *name, cJSON *args,
                 unsigned default_timeout_s)
{
    return invoke_with_dispatcher(result, call, (struct dispatcher){}, name, args,
                                  default_timeout_s);
}

bool tool_invoke_provider(struct tool_result *result, struct call *call,
                          const struct tool *provider, cJSON *args, bool is_completion)
{
    const struct caller *caller = call->caller;
    struct caller reader = *caller;
    reader.filter = &(struct tool_filter){.read_only = true, .parent = caller->filter};
    call->caller = &reader;
    bool ok = invoke_with_dispatcher(
        result, call, (struct dispatcher){.provider = provider, .is_completion = is_completion},
        provider->name, args, DEFAULT_MCP_TIMEOUT_S);
    call->caller = caller;
    return ok;
}

/* /admin/tokens, /admin/revoke, /admin/freeze and /admin/unfreeze: the commands of those names. */
#include "auth/freeze_change.h"
#include "base/os/clock.h"
#include "core/log.h"
#include "http/endpoint.h"
#include "journal/token_status.h"
#include "tool/call_log.h"
#include "json/write.h"

enum { STORE_TIMEOUT_MS = 10000 };

static cJSON *list_tokens(struct call *call)
{
    struct token_list list;
    const cJSON *freezes = token_store_load(&list, call) ? freeze_load(call) : nullptr;
    if (!freezes)
        return nullptr;
    cJSON *items = json_new_array(call->arena);
    for (size_t i = 0; i < list.count; i++) {
        const struct token *token = &list.tokens[i];
        if (json_get(token->record, "rotated"))
            continue;
        cJSON *item = json_push(items, token_status_to_json(call->arena, token, freezes));
        cJSON *usage = token_status_load_usage(call, token);
        if (!usage || !token_status_add_identities(item, call, &list, token, freezes))
            return nullptr;
        json_add(item, "usage", usage);
    }
    return items;
}

static void handle_list_tokens(struct request *request)
{
    request->call.deadline_ms = clock_get_monotonic_ms() + STORE_TIMEOUT_MS;
    const cJSON *items = list_tokens(&request->call);
    if (items)
        response_send_data(request, json_print(&request->arena, items));
    else
        response_send_error(request);
}

static const cJSON *revoke_token(struct call *call, const char *name)
{
    for (;;) {
        struct token_list list;
        if (!token_store_load(&list, call))
            return nullptr;
        const struct token *token = name ? token_list_find(&list, name) : nullptr;
        if (!token) {
            call_fail(call, ERROR_INVALID,
                      "name must be that of an active token; see /admin/tokens");
            return nullptr;
        }
        json_add_string(call->arena, token->record, "revokedAt",
                        clock_to_string(call->arena, clock_get_unix_ms()));
        enum store_result result = token_store_save(&list, call, &token->record, 1);
        if (result != STORE_CONFLICT)
            return result == STORE_OK ? token_status_to_json(call->arena, token, nullptr) : nullptr;
    }
}

static const cJSON *start_freeze(struct call *call, const char *name)
{
    return freeze_change_apply(call, name, true);
}

static const cJSON *end_freeze(struct call *call, const char *name)
{
    return freeze_change_apply(call, name, false);
}

/* Rejects any other member, because a misspelt `name` would apply the change to every caller. */
static bool read_name(const char **name, struct request *request)
{
    cJSON *body;
    if (!request_read_json(&body, request))
        return false;
    *name = json_get_string(body, "name");
    return (cJSON_IsObject(body) && cJSON_GetArraySize(body) == (*name ? 1 : 0)) ||
           call_fail(&request->call, ERROR_INVALID, "The body must be {} or {\"name\": STRING}");
}

static bool check_can_change(struct call *call)
{
    const struct tool_filter *filter = call->caller->filter;
    return !filter || !(filter->read_only || filter->only || filter->exclude) ||
           call_fail(
               call, ERROR_FORBIDDEN,
               "%s has --read-only, --only or --exclude, so it cannot revoke, freeze or unfreeze",
               call->caller->name);
}

static void serve_change(struct request *request, const char *route,
                         const cJSON *(*apply)(struct call *call, const char *name))
{
    struct call *call = &request->call;
    const char *name = nullptr;
    bool ok = read_name(&name, request) && check_can_change(call);
    call->deadline_ms = clock_get_monotonic_ms() + STORE_TIMEOUT_MS;
    const cJSON *result = ok && token_store_check_active(call) ? apply(call, name) : nullptr;
    if (!result) {
        call_log_record_rejection(call, route);
        response_send_error(request);
        return;
    }
    log_event(LOG_INFO, "access changed", "what", route, "name", name ? name : FREEZE_ALL, "caller",
              request->caller.name, "traceId", call->trace_id, nullptr);
    response_send_data(request, json_print(call->arena, result));
}

static void handle_revoke(struct request *request)
{
    serve_change(request, "/admin/revoke", revoke_token);
}

static void handle_freeze(struct request *request)
{
    serve_change(request, "/admin/freeze", start_freeze);
}

static void handle_unfreeze(struct request *request)
{
    serve_change(request, "/admin/unfreeze", end_freeze);
}

const struct endpoint endpoints_tokens[] = {
    {"GET", "/admin/tokens", ACCESS_OPERATOR, handle_list_tokens},
    {"POST", "/admin/revoke", ACCESS_OPERATOR, handle_revoke},
    {"POST", "/admin/freeze", ACCESS_OPERATOR, handle_freeze},
    {"POST", "/admin/unfreeze", ACCESS_OPERATOR, handle_unfreeze},
    {},
};

/* /console/read/TOOL: the reads with which the console keeps its views current. They are background
 * calls, so they are not in the list of recent calls and do not use a token's rate limit. */
#include "auth/rate_limiter.h"
#include "base/os/clock.h"
#include "http/authentication.h"
#include "http/endpoint.h"
#include "tool/invoke.h"
#include <pthread.h>

#define PATH_PREFIX "/console/read/"

enum { TIMEOUT_S = 10 };

static struct background_read {
    const char *tool;
    /* For a tool that sends gateway requests, which the agents need too: its calls a minute, from
     * all operators' consoles together. Below operator, the token's own limit applies instead. */
    unsigned gateway_rate;
    struct rate_window window;
} reads[] = {
    {.tool = "approval.list"}, /* always with skipGateway */
    {.tool = "journal.list"},
    {.tool = "journal.summary"},
    {.tool = "proposal.get"},
    {.tool = "proposal.list"},
    {.tool = "approval.get", .gateway_rate = 6},
    {.tool = "tx.pending_approvals", .gateway_rate = 12},
    {.tool = "wallet.list", .gateway_rate = 20},
};

static struct background_read *find_read(struct request *request)
{
    for (size_t i = 0; i < COUNT(reads); i++)
        if (span_equals_string(span_skip(request->path, strlen(PATH_PREFIX)), reads[i].tool))
            return &reads[i];
    call_fail(&request->call, ERROR_UNKNOWN_TOOL,
              "The console does not read this tool; use /mcp/call");
    return nullptr;
}

static bool check_rate(struct request *request, struct background_read *read)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!read->gateway_rate)
        return true;
    if (request->caller.role != ROLE_OPERATOR)
        return auth_check_rate_limit(request);
    pthread_mutex_lock(&lock);
    unsigned wait_s =
        rate_limiter_consume(&read->window, read->gateway_rate, clock_get_monotonic_ms() / 1000);
    pthread_mutex_unlock(&lock);
    if (!wait_s)
        return true;
    response_add_header(request, "Retry-After", arena_format(&request->arena, "%u", wait_s));
    return call_fail(&request->call, ERROR_RATE_LIMITED,
                     "The console calls %s at most %u times a minute; retry in %u s", read->tool,
                     read->gateway_rate, wait_s);
}

static void handle_read(struct request *request)
{
    struct call *call = &request->call;
    struct background_read *read = find_read(request);
    struct tool_result result;
    cJSON *args;
    if (!read || !request_read_json(&args, request) || !check_rate(request, read)) {
        response_send_error(request);
        return;
    }
    if (strcmp(read->tool, "approval.list") == 0) {
        args = json_new_object(call->arena);
        json_add_boolean(call->arena, args, "skipGateway", true);
    }
    /* SOLUA_TOOLS may define these names, so the filter keeps the route from writing. */
    struct tool_filter filter = {.read_only = true, .parent = request->caller.filter};
    struct caller caller = request->caller;
    caller.filter = &filter;
    caller.is_background = true;
    call->caller = &caller;
    if (tool_invoke(&result, call, read->tool, args, TIMEOUT_S))
        response_send_data(request, result.json);
    else
        response_send_error(request);
    call->caller = &request->caller;
}

const struct endpoint endpoints_console_read[] = {
    {"POST", PATH_PREFIX "*", ACCESS_AUTHENTICATED, handle_read},
    {},
};

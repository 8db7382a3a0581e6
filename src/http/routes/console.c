/* The console's page, and the data endpoints that only it uses. */
#include "auth/freeze.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "http/authentication.h"
#include "http/endpoint.h"
#include "http/readiness.h"
#include "http/static_assets.h"
#include "mcp/search.h"
#include "tool/call_metrics.h"
#include "tool/listing.h"
#include "tool/loader/source.h"
#include "tool/recent_calls.h"
#include "tool/registry.h"
#include "json/write.h"
#include <errno.h>
#include <sys/stat.h>

enum { STORE_TIMEOUT_MS = 500, MAX_QUERY_BYTES = 800 };

static void handle_console_page(struct request *request)
{
    static_assets_send_page(request, "console.html");
}

/* Tells the page whether to prompt for a token, without a rejected request in the log. */
static void handle_access(struct request *request)
{
    bool is_open = !request_get_header(request, "authorization") &&
                   !request_get_header(request, "x-api-key") && auth_identify_caller(request);
    response_send_data(
        request, span_from_string(is_open ? "{\"needsToken\":false}" : "{\"needsToken\":true}"));
}

/* Writes nothing if the store is unavailable, because the rest of the state does not need it. */
static void write_freezes(struct buffer *out, const struct caller *caller)
{
    struct call call = {.arena = out->arena,
                        .deadline_ms = clock_get_monotonic_ms() + STORE_TIMEOUT_MS};
    const cJSON *freezes = freeze_load(&call);
    if (!freezes)
        return;
    buffer_append_string(out, ",\"freezes\":{");
    JSON_FOR_EACH (freeze, freezes)
        if (caller->role == ROLE_OPERATOR || strcmp(freeze->string, FREEZE_ALL) == 0 ||
            strcmp(freeze->string, caller_get_token_name(caller)) == 0 ||
            strcmp(freeze->string, caller->name) == 0)
            json_write_string_member(out, freeze->string, freeze->valuestring);
    buffer_append_byte(out, '}');
}

static void write_operator_part(struct buffer *out, const struct snapshot *snapshot)
{
    buffer_append_format(out, ",\"inFlight\":%ju,\"loadErrors\":", (uintmax_t)totals.in_flight);
    listing_write_errors(out, snapshot);
    buffer_append_string(out, ",\"history\":");
    recent_calls_write_history(out);
}

static void handle_console_state(struct request *request)
{
    struct buffer out = {.arena = &request->arena};
    struct snapshot *snapshot = registry_acquire_snapshot();
    buffer_append_format(&out, "{\"generation\":%ju", (uintmax_t)snapshot->generation);
    json_write_string_member(&out, "caller", request->caller.name);
    json_write_string_member(&out, "role", role_names[request->caller.role]);
    json_write_name(&out, "calls");
    recent_calls_write(&out, &request->caller, request_get_parameter(request, "failures"));
    if (request->caller.role == ROLE_OPERATOR)
        write_operator_part(&out, snapshot);
    snapshot_release(snapshot);
    write_freezes(&out, &request->caller);
    buffer_append_byte(&out, '}');
    response_send_data(request, buffer_to_span(&out));
}

static void handle_upstreams(struct request *request)
{
    struct buffer out = {.arena = &request->arena};
    readiness_write_upstreams(&out, &request->caller);
    response_send_data(request, buffer_to_span(&out));
}

static void handle_search(struct request *request)
{
    const char *query = request_get_parameter(request, "query");
    if (query && strlen(query) > MAX_QUERY_BYTES) {
        response_fail(
            request, 400,
            arena_format(&request->arena, "query must be at most %d bytes", MAX_QUERY_BYTES));
        return;
    }
    struct span json;
    struct snapshot *snapshot = registry_acquire_snapshot();
    bool ok = search_find_tools(&json, &request->call, snapshot, query, SEARCH_DOTTED_NAMES);
    snapshot_release(snapshot);
    if (ok)
        response_send_data(request, json);
    else
        response_send_error(request);
}

static bool is_tool_file(const char *path)
{
    struct snapshot *snapshot = registry_acquire_snapshot();
    bool found = false;
    for (size_t i = 0; path && !found && i < snapshot->file_count; i++)
        found = strcmp(snapshot->files[i].path, path) == 0;
    snapshot_release(snapshot);
    struct stat file;
    return found && stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* Read the file from disk, because a load error refers to its current content. */
static void handle_source(struct request *request)
{
    const char *path = request_get_parameter(request, "file");
    struct span text;
    if (!is_tool_file(path)) {
        response_fail(request, 404, "file must be one that /admin/tools lists");
    } else if (!file_read(&text, &request->arena, path, MAX_SOURCE_BYTES)) {
        call_fail(&request->call, ERROR_TOOL_ERROR, "Cannot read the file: %s", strerror(errno));
        response_send_error(request);
    } else {
        struct buffer out = {.arena = &request->arena};
        json_write_string(&out, text);
        response_send_data(request, buffer_to_span(&out));
    }
}

const struct endpoint endpoints_console[] = {
    {"GET", "/", ACCESS_PUBLIC, handle_console_page},
    {"GET", "/console/access", ACCESS_PUBLIC, handle_access},
    {"GET", "/console/search", ACCESS_AUTHENTICATED, handle_search},
    {"GET", "/console/state", ACCESS_AUTHENTICATED, handle_console_state},
    {"GET", "/console/upstreams", ACCESS_AUTHENTICATED, handle_upstreams},
    {"GET", "/admin/source", ACCESS_OPERATOR, handle_source},
    {},
};

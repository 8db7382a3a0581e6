/* /mcp/tools and /mcp/call: the REST API of the Agentic Wallet platform's own server. */
#include "base/string.h"
#include "http/authentication.h"
#include "http/endpoint.h"
#include "tool/call_log.h"
#include "tool/invoke.h"
#include "tool/listing.h"

static void handle_list_tools(struct request *request)
{
    response_send_data(request, listing_build_json(&request->arena, &request->caller));
}

static bool validate_body(struct call *call, const cJSON *body)
{
    if (!cJSON_IsObject(body))
        return call_fail(call, ERROR_INVALID, "Expected object, received %s",
                         json_get_type_name(body));
    JSON_FOR_EACH (member, body)
        if (strcmp(member->string, "tool") != 0 && strcmp(member->string, "args") != 0)
            return call_fail(
                call, ERROR_INVALID, "Unknown member %s; a call has only tool and args",
                string_format_excerpt(call->arena, span_from_string(member->string), 64));
    const cJSON *tool = json_get(body, "tool");
    if (tool && !cJSON_IsString(tool))
        return call_fail(call, ERROR_INVALID, "tool: Expected string, received %s",
                         json_get_type_name(tool));
    return (tool && *tool->valuestring) || call_fail(call, ERROR_INVALID, "tool is required");
}

static void handle_call_tool(struct request *request)
{
    struct call *call = &request->call;
    struct tool_result result;
    cJSON *body;
    if (!request_read_json(&body, request) || !validate_body(call, body) ||
        !auth_check_rate_limit(request)) {
        call_log_record_rejection(call, "/mcp/call");
        response_send_error(request);
    } else if (tool_invoke(&result, call, json_get_string(body, "tool"), json_get(body, "args"),
                           DEFAULT_TIMEOUT_S)) {
        response_send_data(request, result.json);
    } else {
        response_send_error(request);
    }
}

const struct endpoint endpoints_rest[] = {
    {"POST", "/mcp/call", ACCESS_AUTHENTICATED, handle_call_tool},
    {"GET", "/mcp/tools", ACCESS_AUTHENTICATED, handle_list_tools},
    {},
};

/* /mcp: MCP's Streamable HTTP transport. */
#include "base/string.h"
#include "core/settings.h"
#include "http/authentication.h"
#include "http/server.h"
#include "http/subscribers.h"
#include "mcp/protocol.h"
#include "tool/call_log.h"

struct mcp_http_context {
    struct request *request;
    struct tool_filter filter;
    bool streaming, is_disconnected, is_subscribed;
};

static bool read_boolean(bool *out, struct call *call, const char *name, const char *value)
{
    bool on = !*value || strcmp(value, "true") == 0 || strcmp(value, "1") == 0;
    *out |= on;
    return on || strcmp(value, "false") == 0 || strcmp(value, "0") == 0 ||
           call_fail(call, ERROR_INVALID, "In the URL, %s must be true or false", name);
}

static bool read_patterns(const char **out, struct call *call, const char *name, const char *value)
{
    *out = *out ? arena_format(call->arena, "%s,%s", *out, value) : value;
    return *value || call_fail(call, ERROR_INVALID, "In the URL, %s needs a pattern", name);
}

/* Rejects an unknown parameter, so that a misspelled restriction is not ignored. */
static bool read_query(struct mcp_http_context *context, bool *compact)
{
    struct request *request = context->request;
    struct call *call = &request->call;
    struct string_pair *parameters;
    size_t count = request_get_parameters(&parameters, request);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const char *name = parameters[i].name, *value = parameters[i].value;
        if (strcmp(name, "only") == 0)
            ok = read_patterns(&context->filter.only, call, name, value);
        else if (strcmp(name, "exclude") == 0)
            ok = read_patterns(&context->filter.exclude, call, name, value);
        else if (strcmp(name, "read-only") == 0)
            ok = read_boolean(&context->filter.read_only, call, name, value);
        else if (strcmp(name, "compact") == 0)
            ok = read_boolean(compact, call, name, value);
        else
            ok = call_fail(call, ERROR_INVALID,
                           "The URL's query takes only, exclude, read-only and compact, not %s",
                           string_format_excerpt(call->arena, span_from_string(name), 60));
    }
    context->filter.parent = request->caller.filter;
    request->caller.filter = &context->filter;
    return ok;
}

static bool accepts_type(const struct request *request, const char *type)
{
    const char *header = request_get_header(request, "accept");
    return header && strcasestr(header, type);
}

static bool send_event(struct mcp_http_context *context, struct span message)
{
    if (!context->streaming)
        context->is_disconnected = !response_begin_events(context->request);
    context->streaming = true;
    context->is_disconnected =
        context->is_disconnected || !response_send_event(context->request, &message, 1);
    return !context->is_disconnected;
}

static bool send_notification(struct mcp_client *client, struct span notification)
{
    return send_event(client->context, notification);
}

static bool check_rate_limit(struct mcp_client *client)
{
    return auth_check_rate_limit(((struct mcp_http_context *)client->context)->request);
}

static void handle_subscribe(struct mcp_client *client, struct mcp_response *response,
                             const struct mcp_message *request)
{
    struct mcp_http_context *context = client->context;
    if (!(context->is_subscribed = subscribers_add(context->request, request)))
        mcp_fail(response, request, MCP_INTERNAL_ERROR, "%s", client->call->error.message);
}

static const char *get_version_header(struct request *request)
{
    const char *header = request_get_header(request, "mcp-protocol-version");
    return header ? arena_copy(&request->arena, string_trim(span_from_string(header))) : nullptr;
}

static void send_response(struct mcp_http_context *context, struct mcp_response *response)
{
    struct request *request = context->request;
    struct span text = buffer_to_span(&response->text);
    bool accepts_only_events = response->status == 200 &&
                               accepts_type(request, "text/event-stream") &&
                               !accepts_type(request, JSON_TYPE) && !accepts_type(request, "*/*");
    if (response->status == 503)
        response_add_header(request, "Retry-After", "1");
    if (!text.len)
        response_send(request, 202, nullptr, nullptr, 0);
    else if (context->streaming || accepts_only_events)
        send_event(context, text);
    else
        response_send_json(request, response->status, text);
}

/* Logs a JSON-RPC error, which the protocol layer reports without setting `call->error`. */
static void record_protocol_error(struct call *call, int status)
{
    if (status == 503)
        call_fail_busy(call);
    else
        call_fail(call, ERROR_INVALID, "The message is not valid MCP");
    call_log_record_rejection(call, "/mcp");
}

static void handle_post(struct request *request)
{
    auth_demote_implicit_operator(request);
    struct mcp_http_context context = {.request = request};
    struct mcp_response response = {.text.arena = &request->arena};
    struct mcp_headers headers = {get_version_header(request),
                                  request_get_header(request, "mcp-method"),
                                  request_get_header(request, "mcp-name")};
    struct mcp_client client = {
        .call = &request->call,
        .headers = &headers,
        .revision = headers.version,
        .compact = settings.compact,
        .context = &context,
        .notify = accepts_type(request, "text/event-stream") ? send_notification : nullptr,
        .check_rate_limit = check_rate_limit,
        .is_shutting_down = server_is_draining,
        .subscribe = handle_subscribe};
    struct span body;
    cJSON *json;
    if (!read_query(&context, &client.compact) || !request_read_body(&body, request)) {
        const struct call_error *error = &request->call.error;
        call_log_record_rejection(&request->call, "/mcp");
        mcp_fail(&response, nullptr,
                 error->kind == ERROR_BUSY ? MCP_INTERNAL_ERROR : MCP_INVALID_REQUEST, "%s",
                 error->message);
        response.status = response_get_error_status(error->kind);
    } else if ((json = mcp_parse(&response, body))) {
        mcp_serve(&response, &client, json);
    }
    if (response.status >= 400 && request->call.error.kind == ERROR_NONE)
        record_protocol_error(&request->call, response.status);
    if (!context.is_subscribed)
        send_response(&context, &response);
}

/* A legacy client's stream of notifications. */
static void handle_get(struct request *request)
{
    auth_demote_implicit_operator(request);
    struct mcp_http_context context = {.request = request};
    const char *version = get_version_header(request);
    if (span_equals_string(span_from_string(version), MCP_MODERN) ||
        request_has_method(request, "HEAD") || !accepts_type(request, "text/event-stream")) {
        response_add_header(request, "Allow", "POST");
        response_fail(request, 405, "This is an MCP endpoint: POST messages to it");
    } else if (version && !mcp_find_legacy_revision(version)) {
        response_fail(request, 400, "Unsupported protocol version");
    } else if (!read_query(&context, &(bool){}) || !subscribers_add(request, nullptr)) {
        response_send_error(request);
    }
}

const struct endpoint endpoints_mcp[] = {
    {"POST", "/mcp", ACCESS_AUTHENTICATED, handle_post},
    {"GET", "/mcp", ACCESS_AUTHENTICATED, handle_get},
    {"POST", "/mcp/", ACCESS_AUTHENTICATED, handle_post},
    {"GET", "/mcp/", ACCESS_AUTHENTICATED, handle_get},
    {},
};

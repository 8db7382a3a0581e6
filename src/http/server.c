#include "http/server.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/fair_share.h"
#include "core/settings.h"
#include "core/trace_context.h"
#include "http/authentication.h"
#include "http/cors.h"
#include "http/subscribers.h"
#include "journal/recorder.h"
#include "proposal/proposal.h"
#include "tool/authorization.h"
#include "tool/call_log.h"

enum {
    /* Workers that never run calls, so that a full server can still respond with 503. */
    RESERVED_WORKER_COUNT = 8,
    IDLE_INTERVAL_MS = 250,
    MAX_LINGER_MS = 5000,
    SHUTDOWN_GRACE_MS = 1000,
};

#define ENTRY(name) extern const struct endpoint endpoints_##name[];
#include "http/routes.inc"
#undef ENTRY

static const struct endpoint *const all_endpoints[] = {
#define ENTRY(name) endpoints_##name,
#include "http/routes.inc"
#undef ENTRY
};

static struct {
    struct server_options options;
    atomic_uint requests, late_requests; /* begun before the drain; since */
    atomic_bool draining, rejected_recently;
} server;

static bool path_matches(const struct endpoint *endpoint, struct span path)
{
    struct span pattern = span_from_string(endpoint->path);
    if (span_ends_with(pattern, "*") && path.len >= --pattern.len)
        path.len = pattern.len;
    return span_equal(pattern, path);
}

/* Without a match, `allowed` lists the methods that the path does have. */
static const struct endpoint *find_endpoint(const struct request *request, struct buffer *allowed)
{
    const struct endpoint *const *lists =
        server.options.only ? &server.options.only : all_endpoints;
    const char *method = request_has_method(request, "HEAD") ? "GET" : request->method;
    for (size_t i = 0; i < (server.options.only ? 1 : COUNT(all_endpoints)); i++) {
        for (const struct endpoint *endpoint = lists[i]; endpoint->path; endpoint++) {
            if (!path_matches(endpoint, request->path))
                continue;
            if (strcmp(endpoint->method, method) == 0)
                return endpoint;
            buffer_append_string(allowed, allowed->len ? ", " : "");
            buffer_append_string(allowed, endpoint->method);
        }
    }
    return nullptr;
}

static void serve_unmatched(struct request *request, const char *allowed)
{
    if (!*allowed) {
        response_fail(request, 404, "There is nothing at this path");
        return;
    }
    response_add_header(request, "Allow", allowed);
    if (request_has_method(request, "OPTIONS")) {
        response_add_header(request, "Access-Control-Allow-Methods", allowed);
        response_add_header(
            request, "Access-Control-Allow-Headers",
            "authorization, content-type, x-api-key, x-tenant-id, x-trace-id, "
            "traceparent, mcp-protocol-version, mcp-method, mcp-name, mcp-session-id");
        response_send(request, 204, nullptr, nullptr, 0);
        return;
    }
    response_fail(request, 405, arena_format(&request->arena, "This path takes only %s", allowed));
}

static void reject_request(struct request *request, const struct endpoint *endpoint)
{
    /* Log the endpoint's path, because the request's path may contain a secret. */
    call_log_record_rejection(&request->call, endpoint ? endpoint->path : nullptr);
    response_send_error(request);
}

static bool check_not_draining(struct request *request)
{
    if (!server.draining)
        return true;
    server.rejected_recently = true;
    return call_fail(&request->call, ERROR_BUSY, "The server is stopping; nothing was done");
}

static bool acquire_slot(struct request *request)
{
    return fair_share_acquire(request->caller.name, server.options.workers) ||
           call_fail(&request->call, ERROR_BUSY,
                     "The server is full (SOLUA_WORKERS); nothing was done, so try again shortly");
}

static void serve_authenticated(struct request *request, const struct endpoint *endpoint)
{
    if (check_not_draining(request) && auth_identify_caller(request) && acquire_slot(request) &&
        (endpoint->access_level != ACCESS_OPERATOR ||
         authorization_check_role(&request->call, ROLE_OPERATOR, endpoint->path)))
        endpoint->serve(request);
    else
        reject_request(request, endpoint);
    fair_share_release();
}

static void route_request(struct request *request)
{
    struct buffer allowed = {.arena = &request->arena};
    const struct endpoint *endpoint = find_endpoint(request, &allowed);
    if (!request_check_framing(request) || !cors_check_origin(request))
        reject_request(request, endpoint);
    else if (!endpoint)
        serve_unmatched(request, buffer_to_span(&allowed).data);
    else if (endpoint->access_level == ACCESS_PUBLIC)
        endpoint->serve(request);
    else
        serve_authenticated(request, endpoint);
}

static bool is_disconnected(struct call *)
{
    return connection_is_closed();
}

static const char *get_review_base_url(struct arena *arena)
{
    return proposal_format_base_url(arena, server_get_port());
}

static bool handle_request()
{
    const struct request_head *head = connection_get_head();
    atomic_uint *in_flight_count = server.draining ? &server.late_requests : &server.requests;
    ++*in_flight_count;
    struct request request = {
        .call.hooks.is_disconnected = is_disconnected,
        .call.hooks.get_review_base_url = get_review_base_url,
        .method = head->method,
        .path = span_from_string(head->path),
        .body_unread = head->has_body,
        .must_close = server.draining,
    };
    request.call.arena = request.extra_headers.arena = &request.arena;
    request.call.trace_id =
        trace_resolve_id(&request.arena, request_get_header(&request, "x-trace-id"));
    request.call.traceparent = trace_parse_parent(request_get_header(&request, "traceparent"));
    route_request(&request);
    recorder_mark_delivery(&request.call, request.is_delivered);
    arena_free(&request.arena);
    --*in_flight_count;
    return !request.body_unread;
}

const char *server_start(struct arena *arena, const struct server_options *options)
{
    server.options = *options;
    if (!subscribers_start())
        return "Cannot create a thread for subscriptions";
    unsigned thread_count = fair_share_get_max_count(options->workers) + RESERVED_WORKER_COUNT;
    if (civetweb_start(arena, &(struct civetweb_options){.address = options->address,
                                                         .port = options->port,
                                                         .thread_count = thread_count,
                                                         .on_request = handle_request}))
        return nullptr;
    return arena_format(arena,
                        "Cannot listen on %s:%u: the port is in use, or the address is not this "
                        "machine's; stop the process that uses it, or change PORT or SOLUA_BIND",
                        options->address, options->port);
}

unsigned server_get_port()
{
    return civetweb_get_port();
}

static unsigned get_request_count()
{
    return server.requests;
}

/* Includes the clients that may still be sending the body of a rejected request. */
static unsigned get_late_request_count()
{
    return server.late_requests + client_pool_get_closing_count();
}

static void wait_until_zero(unsigned (*get_count)(), int64_t deadline_ms)
{
    while (get_count() && clock_get_monotonic_ms() < deadline_ms)
        clock_sleep_ms(5);
}

/* Waits until requests stop arriving. A proxy can retry a 503 on another replica, but not a request
 * whose connection was reset at exit. */
static void wait_until_idle()
{
    int64_t deadline_ms = clock_get_monotonic_ms() + MAX_LINGER_MS;
    do
        clock_sleep_ms(IDLE_INTERVAL_MS);
    while (atomic_exchange(&server.rejected_recently, false) &&
           clock_get_monotonic_ms() < deadline_ms);
}

void server_drain()
{
    server.draining = true;
    socket_begin_shutdown();
    subscribers_stop();
    /* Bounded by each call's own timeout, plus the shutdown timeout for its body and response. */
    wait_until_zero(get_request_count, INT64_MAX);
    if (settings.public_url)
        wait_until_idle();
    /* Prevents a connection from being accepted during exit and then reset. */
    client_pool_stop_listening();
    /* Late requests run no tool and may keep arriving, so the wait is bounded. */
    wait_until_zero(get_late_request_count, clock_get_monotonic_ms() + SHUTDOWN_GRACE_MS);
}

bool server_is_draining()
{
    return server.draining;
}

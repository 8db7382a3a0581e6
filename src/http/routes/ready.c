/* /ready: whether to send calls here. An upstream that is down does not make it 503, as it would be
 * down for every replica, and the tools that do not need it still work. */
#include "core/fair_share.h"
#include "core/settings.h"
#include "http/authentication.h"
#include "http/readiness.h"
#include "http/server.h"
#include "json/write.h"

/* The port opens only once the tools are loaded. */
static void handle_ready(struct request *request)
{
    if (server_is_draining()) {
        response_add_header(request, "Retry-After", "1");
        response_send_json(request, 503, SPAN("{\"status\":\"draining\"}"));
        return;
    }
    struct buffer out = {.arena = &request->arena};
    buffer_append_string(&out, "{\"status\":\"ready\"");
    /* A balancer's own check sends no credential, and must never wait for an upstream. */
    bool has_credential =
        request_get_header(request, "authorization") || request_get_header(request, "x-api-key");
    if (has_credential && auth_identify_caller(request) &&
        fair_share_acquire(request->caller.name, (unsigned)settings.workers)) {
        json_write_name(&out, "upstreams");
        readiness_write_upstreams(&out, &request->caller);
        fair_share_release();
    }
    buffer_append_byte(&out, '}');
    response_send_json(request, 200, buffer_to_span(&out));
}

const struct endpoint endpoints_ready[] = {{"GET", "/ready", ACCESS_PUBLIC, handle_ready}, {}};

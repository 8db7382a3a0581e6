/* /health: the process is alive. */
#include "http/endpoint.h"

static void handle_health(struct request *request)
{
    response_send_json(request, 200, SPAN("{\"status\":\"ok\",\"service\":\"mcp-server\"}"));
}

const struct endpoint endpoints_health[] = {{"GET", "/health", ACCESS_PUBLIC, handle_health}, {}};

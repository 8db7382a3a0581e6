/* The event streams on which MCP clients await changes. One thread serves all of them, so a
 * stream occupies no worker. Safe from any thread. */
#pragma once
#include "http/request.h"
#include "mcp/message.h"

/* Starts the thread, unless it is running. Returns false on failure. */
[[nodiscard]] bool subscribers_start();
/* Responds to `request` with a stream, and takes its connection. `subscription` is as in
 * mcp/subscription.h. The first filter of the caller must be that of the URL. Returns false, having
 * sent nothing, with `request->call.error` set. */
[[nodiscard]] bool subscribers_add(struct request *request, const struct mcp_message *subscription);
/* Ends every stream, including any that is added later. */
void subscribers_stop();

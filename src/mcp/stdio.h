/* MCP over standard input and output: one message to a line, and several calls at once. */
#pragma once
#include "core/call.h"

/* Reserves standard output for the protocol alone; all else that is printed goes to standard error.
 * At the end of input, once every call has its response, the process is sent SIGTERM. */
[[nodiscard]] bool mcp_stdio_start(const struct caller *caller,
                                   const char *(*get_review_base_url)(struct arena *arena));
/* Cancels the calls in flight, waits for them, and ends the subscriptions. */
void mcp_stdio_stop();

/* tools/list and tools/call. */
#pragma once
#include "mcp/protocol.h"

/* Appends the member `tools`: those that the client may call. */
void mcp_write_tools(struct buffer *out, const struct mcp_client *client);
void mcp_call_tool(struct mcp_response *response, struct mcp_client *client,
                   const struct mcp_message *message);

/* Serializes tools and call results for MCP. */
#pragma once
#include "tool/tool.h"

/* Appends one item of tools/list. */
void mcp_write_tool(struct buffer *out, const struct tool *tool);
/* Returns whether `tool` is listed with an outputSchema. Legacy clients accept only an object's. */
bool mcp_has_output_schema(const struct tool *tool);

struct mcp_outcome {
    const struct tool *tool; /* nullptr for search_tools and describe_tool */
    struct tool_result result;
    bool has_output_schema; /* the client checks structuredContent against an outputSchema */
    bool lacks_audio;       /* the client's revision has no audio content */
};

/* Append the members of a CallToolResult, truncated to SOLUA_MAX_RESULT_BYTES. */
void mcp_write_success(struct buffer *out, const struct mcp_outcome *outcome);
void mcp_write_failure(struct buffer *out, const struct mcp_outcome *outcome,
                       const struct call_error *failure);

/* Converts the tool names in descriptions to the form that MCP lists. */
#pragma once
#include "tool/snapshot.h"

/* In the compact JSON of `out` from the offset `start`, replaces each dotted name of a tool of
 * `snapshot` with its MCP name. Only the string members named "description" are changed. */
void mcp_rewrite_tool_names(struct buffer *out, size_t start, const struct snapshot *snapshot);

/* --compact: four tools that reach all the others, for clients that cap their count.
 * compact.schema.json describes them. */
#pragma once
#include "mcp/result.h"
#include "tool/snapshot.h"

/* Appends the items of tools/list. */
void compact_write_tools(struct buffer *out, const struct snapshot *snapshot,
                         const struct caller *caller);
bool compact_has_tool(const char *name);
/* As tool_invoke. `call` needs its snapshot. */
[[nodiscard]] bool compact_call(struct mcp_outcome *outcome, struct call *call, const char *name,
                                cJSON *args);

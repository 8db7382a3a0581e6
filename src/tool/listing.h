/* The tools that a caller may call, as REST and the command line list them. */
#pragma once
#include "tool/snapshot.h"
#include "tool/tool.h"

/* [{name, description, inputSchema, outputSchema?, effect}], sorted by name. */
struct span listing_build_json(struct arena *arena, const struct caller *caller);
/* Appends one item of the listing. `name` is the tool's dotted name or MCP name. */
void listing_write_tool(struct buffer *out, const struct tool *tool, const char *name);

/* Appends the errors of the files that do not load, as an array of strings. */
void listing_write_errors(struct buffer *out, const struct snapshot *snapshot);

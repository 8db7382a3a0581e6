/* Selects the file that serves each tool name, resolving overrides and MCP name collisions. */
#pragma once
#include "tool/loader/source.h"
#include "tool/snapshot.h"

/* Returns a base for snapshot_merge, with `files` and `by_mcp_name` set. Of two colliding files,
 * the one that `previous` serves wins. `previous` may be nullptr. */
struct snapshot *file_snapshot_build(const struct sources *sources,
                                     const struct snapshot *previous);

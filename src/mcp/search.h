/* Tool search, for the `search_tools` meta-tool and the console. search.lua does the ranking. */
#pragma once
#include "tool/snapshot.h"

enum search_names { SEARCH_MCP_NAMES, SEARCH_DOTTED_NAMES };

/* Sets `json` to {total, tools: [{name, effect, description?}]}, from the tools of `snapshot` that
 * `call->caller` may list. `query` may be nullptr. */
[[nodiscard]] bool search_find_tools(struct span *json, struct call *call,
                                     const struct snapshot *snapshot, const char *query,
                                     enum search_names names);

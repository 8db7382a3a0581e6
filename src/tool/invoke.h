/* The one way to call a tool. Every front end only translates to and from it. */
#pragma once
#include "tool/registry.h"

enum { DEFAULT_TIMEOUT_S = 90, DEFAULT_MCP_TIMEOUT_S = 55 };

/* Calls the tool `name`. `call` requires an arena, a caller and a trace id; if it has a dispatcher,
 * that snapshot is used. `args` may be nullptr, and is modified. `result`, or `call->error`, lives
 * in the call's arena. */
[[nodiscard]] bool tool_invoke(struct tool_result *result, struct call *call, const char *name,
                               cJSON *args, unsigned default_timeout_s);
/* As tool_invoke, for the `run` or the `complete` of `provider`, which the caller has checked with
 * authorization_can_use_provider. At every depth, only read tools can be called. */
[[nodiscard]] bool tool_invoke_provider(struct tool_result *result, struct call *call,
                                        const struct tool *provider, cJSON *args,
                                        bool is_completion);

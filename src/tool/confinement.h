/* Applies a tool's `scope` field to a caller with --wallet or --agent. Each function does nothing
 * for any other caller. */
#pragma once
#include "gateway/pagination.h"
#include "tool/tool.h"

/* Fails `call` unless each entity that the rule names in `args` is in scope. If the result is to
 * be filtered, moves the route's `limit` and `offset` from `args` to `page`, which starts zeroed.
 */
[[nodiscard]] bool confinement_check_arguments(struct pagination *page, struct call *call,
                                               const struct tool *tool, cJSON *args);
/* Removes the items of `*json` that are out of scope, then selects `page`. */
[[nodiscard]] bool confinement_filter_result(struct span *json, struct call *call,
                                             const struct tool *tool,
                                             const struct pagination *page);

/* A registered tool: data that passes its arguments on to another tool. */
#pragma once
#include "registration/registration.h"
#include "tool/tool.h"

/* Creates a tool from a copy of `definition`, one of a registration's tools. Returns nullptr, with
 * `error_message` allocated in `arena`, if it is invalid. */
struct tool *forward_new(const char **error_message, struct arena *arena, const char *as,
                         const char *genesis_hash, const cJSON *definition);

/* `args` have been checked against the tool's own schema. */
[[nodiscard]] bool forward_run(struct tool_result *result, struct call *call,
                               const struct tool *tool, const cJSON *args);

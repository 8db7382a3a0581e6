/* The steps of a tool's call that can hold it for approval, in the order that they run. */
#pragma once
#include "approval/request.h"
#include "tool/tool.h"

/* Pushes `frame`. `approved` is the record if this is its run, or nullptr. */
void hold_begin(struct approval_frame *frame, struct call *call, const struct tool *tool,
                const cJSON *approved);
/* Evaluates the `approval` field of `tool`. Returns false if the call has failed or must be held.
 */
[[nodiscard]] bool hold_check_field(struct call *call, const struct tool *tool, const cJSON *args);
/* Stores the call if `tool` asked for approval, and pops the frame. Returns the outcome for the
 * journal: a tool that a nested hold stopped has failed. */
[[nodiscard]] bool hold_end(struct call *call, const struct tool *tool, const cJSON *args,
                            bool succeeded);
/* If `frame` has a hold, passes it to the calling tool, and returns true with it as the result.
 * After a write, the call remains a failure, because it cannot safely be repeated. */
[[nodiscard]] bool hold_set_result(struct tool_result *result, struct call *call,
                                   const struct approval_frame *frame);

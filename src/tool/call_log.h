/* Records calls as log lines, metrics and recent activity. Arguments and results are never
 * recorded. Thread-safe. */
#pragma once
#include "tool/tool.h"

/* For a command that prints the outcome itself. Call it before any other thread starts. */
void call_log_disable();
/* Call it once before each call_log_record_call. */
void call_log_record_start(const struct call *call);
/* Records the outcome in `call->error`. `tool` is nullptr if the name was unknown. */
void call_log_record_call(const struct call *call, const struct tool *tool, int64_t duration_us);
/* Records a request that was rejected before tool lookup. `route` is a static string, or nullptr.
 */
void call_log_record_rejection(const struct call *call, const char *route);

/* Counts of calls since the process began. Safe from any thread; counting takes no lock. */
#pragma once
#include "base/histogram.h"
#include "core/call.h"

/* Keyed by tool name, so that it survives reloads. Never freed. */
struct tool_metrics {
    const char *tool;
    _Atomic uint64_t errors[ERROR_KIND_COUNT];
    struct histogram durations; /* of every call, and so their number */
    struct tool_metrics *next;
};

struct server_metrics {
    _Atomic uint64_t in_flight;
    _Atomic uint64_t errors[ERROR_KIND_COUNT]; /* each once, however deep in ctx.call it began */
    _Atomic uint64_t rejections[ERROR_KIND_COUNT]; /* before tool lookup */
};

extern struct server_metrics totals;

/* Returns the metrics of `tool`, an existing tool's name or nullptr. Beyond 2048 names, new ones
 * share the entry "(other)". */
struct tool_metrics *metrics_get_for_tool(const char *tool);
/* Returns the head of the linked list of all tool metrics. */
const struct tool_metrics *metrics_get_first();

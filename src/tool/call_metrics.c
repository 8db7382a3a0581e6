#include "tool/call_metrics.h"
#include <pthread.h>

/* Half the slots stay empty, so that a search is short and ends. */
enum { MAX_TOOL_COUNT = 2048, SLOT_COUNT = 2 * MAX_TOOL_COUNT };

struct server_metrics totals;

static struct {
    pthread_mutex_t insert_lock;
    struct arena arena;
    struct tool_metrics *_Atomic slots[SLOT_COUNT], *_Atomic first;
    size_t count;
} table = {.insert_lock = PTHREAD_MUTEX_INITIALIZER};

/* Returns the metrics of `tool`, or nullptr with `slot` set to the insertion index. */
static struct tool_metrics *find_metrics(size_t *slot, const char *tool)
{
    size_t hash = 0;
    for (const char *cursor = tool; *cursor; cursor++)
        hash = hash * 31 + (unsigned char)*cursor;
    for (*slot = hash % SLOT_COUNT;; *slot = (*slot + 1) % SLOT_COUNT) {
        struct tool_metrics *metrics = table.slots[*slot];
        if (!metrics || strcmp(metrics->tool, tool) == 0)
            return metrics;
    }
}

static struct tool_metrics *insert_metrics(const char *tool)
{
    size_t slot;
    struct tool_metrics *metrics = find_metrics(&slot, tool);
    if (!metrics && table.count >= MAX_TOOL_COUNT)
        metrics = find_metrics(&slot, tool = "(other)");
    if (metrics)
        return metrics;
    metrics = ARENA_NEW(&table.arena, struct tool_metrics, 1);
    metrics->tool = arena_copy(&table.arena, span_from_string(tool));
    metrics->next = table.first;
    table.first = table.slots[slot] = metrics;
    table.count++;
    return metrics;
}

struct tool_metrics *metrics_get_for_tool(const char *tool)
{
    size_t slot;
    tool = tool ? tool : "(unknown)";
    struct tool_metrics *metrics = find_metrics(&slot, tool);
    if (metrics)
        return metrics;
    pthread_mutex_lock(&table.insert_lock);
    metrics = insert_metrics(tool);
    pthread_mutex_unlock(&table.insert_lock);
    return metrics;
}

const struct tool_metrics *metrics_get_first()
{
    return table.first;
}

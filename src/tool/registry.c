#include "tool/registry.h"
#include "base/os/clock.h"
#include "base/sorted_index.h"
#include "core/log.h"
#include <pthread.h>
#include <stdlib.h>

/* The inputs of the served snapshot. Lock order: `inputs.lock`, then `served.lock`. */
static struct {
    pthread_mutex_t lock;
    struct snapshot *files;
    struct tool_list registered;
    bool logs_changes;
} inputs = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t replaced;
    struct snapshot *snapshot;
} served = {.lock = PTHREAD_MUTEX_INITIALIZER, .replaced = PTHREAD_COND_INITIALIZER};

static struct sorted_index index_errors(struct arena *arena, const struct snapshot *snapshot)
{
    struct sorted_index errors = {};
    for (size_t i = 0; snapshot && i < snapshot->file_count; i++)
        if (snapshot->files[i].error)
            sorted_index_add(&errors, arena, snapshot->files[i].error, &snapshot->files[i]);
    sorted_index_sort(&errors);
    return errors;
}

static void log_changes(const struct snapshot *snapshot, const struct snapshot *previous)
{
    struct arena scratch = {};
    struct sorted_index reported = index_errors(&scratch, previous);
    for (size_t i = 0; i < snapshot->file_count; i++) {
        const struct file_report *file = &snapshot->files[i];
        if (file->error && !sorted_index_find(&reported, file->error))
            log_event(LOG_ERROR, file->error, "serving",
                      file->tool ? "its last good version" : nullptr, nullptr);
        if (previous && file->tool && snapshot_find(previous, file->name) != file->tool &&
            snapshot_find_provider(previous, file->name) != file->tool)
            log_event(LOG_INFO, "loaded", "tool", file->name, "digest", file->tool->digest,
                      nullptr);
    }
    for (size_t i = 0; previous && i < previous->count; i++)
        if (!snapshot_find(snapshot, previous->tools[i]->name))
            log_event(LOG_INFO, "removed", "tool", previous->tools[i]->name, nullptr);
    arena_free(&scratch);
}

static void publish_snapshot()
{
    struct snapshot *previous = served.snapshot;
    struct snapshot *snapshot = snapshot_merge(inputs.files, inputs.registered, previous);
    pthread_mutex_lock(&served.lock);
    served.snapshot = snapshot;
    pthread_cond_broadcast(&served.replaced);
    pthread_mutex_unlock(&served.lock);
    if (inputs.logs_changes)
        log_changes(snapshot, previous);
    snapshot_release(previous);
}

void registry_enable_logging()
{
    inputs.logs_changes = true;
}

void registry_set_files(struct snapshot *files)
{
    pthread_mutex_lock(&inputs.lock);
    inputs.files = files;
    publish_snapshot();
    pthread_mutex_unlock(&inputs.lock);
}

struct snapshot *registry_acquire_snapshot()
{
    pthread_mutex_lock(&served.lock);
    struct snapshot *snapshot = served.snapshot;
    snapshot->ref_count++;
    pthread_mutex_unlock(&served.lock);
    return snapshot;
}

void registry_set_registered(struct tool_list tools)
{
    pthread_mutex_lock(&inputs.lock);
    struct tool_list previous = inputs.registered;
    inputs.registered.tools = alloc_or_abort((tools.count + 1) * sizeof *tools.tools);
    inputs.registered.count = tools.count;
    for (size_t i = 0; i < tools.count; i++)
        inputs.registered.tools[i] = tools.tools[i];
    publish_snapshot();
    pthread_mutex_unlock(&inputs.lock);
    for (size_t i = 0; i < previous.count; i++)
        tool_release(previous.tools[i]);
    free(previous.tools);
}

uint64_t registry_wait_for_change(uint64_t known_generation, int timeout_ms)
{
    struct timespec deadline = clock_get_deadline(CLOCK_REALTIME, timeout_ms);
    pthread_mutex_lock(&served.lock);
    while (served.snapshot->generation == known_generation &&
           pthread_cond_timedwait(&served.replaced, &served.lock, &deadline) == 0)
        continue;
    uint64_t generation = served.snapshot->generation;
    pthread_mutex_unlock(&served.lock);
    return generation;
}

unsigned registry_poll_changes(uint64_t *generation)
{
    unsigned kinds = 0;
    pthread_mutex_lock(&served.lock);
    for (int kind = 0; kind < KIND_COUNT; kind++)
        kinds |= served.snapshot->changed_in[kind] > *generation ? 1U << kind : 0;
    *generation = served.snapshot->generation;
    pthread_mutex_unlock(&served.lock);
    return kinds;
}

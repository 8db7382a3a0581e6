#include "tool/registration_sync.h"
#include "base/os/clock.h"
#include "core/log.h"
#include "core/periodic_task.h"
#include "core/trace_context.h"
#include "tool/forward.h"
#include "tool/registry.h"
#include <time.h>

enum {
    POLL_INTERVAL_MS = 500,
    STORE_TIMEOUT_MS = 1000,
    RPC_TIMEOUT_MS = 5000,
    RPC_RETRY_MS = 30000
};

/* `lock` is held while the store is read, so that an older result never replaces a newer one. */
static struct {
    pthread_mutex_t lock;
    struct arena arena;
    struct span versions; /* of the registrations that are served */
    bool is_failing;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct periodic_task watcher = PERIODIC_TASK_INITIALIZER;

static void publish_tools(struct arena *arena, const struct registration *list, size_t count)
{
    struct tool_list tools = {};
    for (const struct registration *registration = list; registration < list + count;
         registration++)
        JSON_FOR_EACH (definition, registration->tools) {
            const char *error_message;
            struct tool *tool = forward_new(&error_message, arena, registration->as,
                                            registration->genesis_hash, definition);
            if (tool)
                ARENA_PUSH(arena, tools.tools, tools.count) = tool;
            else
                log_event(LOG_ERROR, error_message, "registration", registration->as, nullptr);
        }
    registry_set_registered(tools);
}

static void publish_if_changed(struct arena *arena, const struct registration *list, size_t count)
{
    struct buffer versions = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        buffer_append_format(&versions, "%s %ju ", list[i].key, (uintmax_t)list[i].version);
    if (span_equal(buffer_to_span(&versions), state.versions))
        return;
    publish_tools(arena, list, count);
    arena_free(&state.arena);
    state.versions =
        (struct span){arena_copy(&state.arena, buffer_to_span(&versions)), versions.len};
}

/* Retains the current tools if the store cannot be read. Returns whether the cluster was guessed.
 */
static bool sync_from_store()
{
    struct arena arena = {};
    struct call call = {.arena = &arena,
                        .deadline_ms = clock_get_monotonic_ms() + STORE_TIMEOUT_MS};
    struct registration *list;
    size_t count;
    bool is_guess = false;
    pthread_mutex_lock(&state.lock);
    bool ok = registration_list_served(&list, &count, &is_guess, &call);
    if (ok)
        publish_if_changed(&arena, list, count);
    else if (!state.is_failing)
        log_event(LOG_WARN, "cannot read the registered programs", "reason", call.error.message,
                  nullptr);
    state.is_failing = !ok;
    pthread_mutex_unlock(&state.lock);
    arena_free(&arena);
    return is_guess;
}

static void on_change()
{
    sync_from_store();
}

static const char *find_name_conflict(struct arena *arena, const struct snapshot *snapshot,
                                      const char *as, const struct tool *tool)
{
    const char *group = arena_format(arena, "%s.", as);
    for (size_t i = 0; i < snapshot->file_count; i++)
        if (span_starts_with(span_from_string(snapshot->files[i].name), group))
            return arena_format(arena, "%s is the group of the local tool %s; choose another name",
                                as, snapshot->files[i].name);
    const struct tool *conflicting = snapshot_find(snapshot, tool->mcp_name);
    if (conflicting && strcmp(conflicting->name, tool->name) != 0)
        return arena_format(arena, "MCP would list both it and %s as %s; choose another name",
                            conflicting->name, tool->mcp_name);
    return nullptr;
}

static const char *validate_tool(struct arena *arena, const char *as, const cJSON *definition)
{
    const char *error_message;
    struct tool *tool = forward_new(&error_message, arena, as, "", definition);
    if (!tool)
        return error_message;
    struct snapshot *snapshot = registry_acquire_snapshot();
    error_message = find_name_conflict(arena, snapshot, as, tool);
    snapshot_release(snapshot);
    tool_release(tool);
    return error_message;
}

const struct registration_hooks registration_sync_hooks = {validate_tool, on_change};

static bool resolve_cluster()
{
    struct arena arena = {};
    struct call *call = periodic_task_reset_call(&watcher, &arena, RPC_TIMEOUT_MS);
    call->trace_id = trace_resolve_id(&arena, nullptr);
    bool ok = registration_resolve_cluster(call);
    if (ok)
        sync_from_store();
    arena_free(&arena);
    return ok;
}

static void *watch_store(void *)
{
    for (int64_t retry_at_ms = 0; !watcher.call.cancelled;
         periodic_task_wait(&watcher, POLL_INTERVAL_MS))
        if (sync_from_store() && clock_get_monotonic_ms() >= retry_at_ms && !resolve_cluster())
            retry_at_ms = clock_get_monotonic_ms() + RPC_RETRY_MS;
    return nullptr;
}

bool registration_sync_start(bool from_store, bool watch)
{
    if (from_store)
        sync_from_store();
    return !watch || periodic_task_start(&watcher, watch_store);
}

void registration_sync_stop()
{
    periodic_task_stop(&watcher);
}

#include "tool/loader/loader.h"
#include "base/os/directory_watch.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "core/periodic_task.h"
#include "core/settings.h"
#include "tool/loader/file_snapshot.h"
#include "tool/loader/parallel_load.h"
#include "tool/registration_sync.h"

enum {
    /* For mounts that send no events. */
    POLL_INTERVAL_MS = 1000,
    PENDING_POLL_MS = 25,
    /* Saving a file produces several events, which are coalesced for a bounded time. */
    DEBOUNCE_MS = 2,
    MAX_DEBOUNCE_ROUNDS = 8,
};

/* `lock` is held during a scan, and is acquired before the registry's locks. */
static struct {
    pthread_mutex_t lock;
    struct loader_options options;
    struct sources sources;
    struct snapshot *files;
    struct library_set *library_set;
    struct directory_watch watch;
    struct periodic_task watcher;
} loader = {.lock = PTHREAD_MUTEX_INITIALIZER, .watcher = PERIODIC_TASK_INITIALIZER};

/* Returns whether a deletion is pending, so that the caller should scan again soon. */
static bool scan_and_load(bool forced)
{
    struct sources *sources = &loader.sources;
    pthread_mutex_lock(&loader.lock);
    sources_scan(sources, forced);
    for (size_t i = 0; forced && i < sources->count; i++)
        sources->list[i]->changed |= sources->list[i]->error != nullptr;
    if (sources->any_changed || forced) {
        parallel_compile_sources(sources);
        if (modules_invalidate_dependents(sources) || !loader.library_set) {
            library_set_release(loader.library_set);
            loader.library_set = modules_build_library_set(sources);
        }
        parallel_load_sources(sources, loader.library_set, loader.options.mock_secrets);
        struct snapshot *previous = loader.files;
        loader.files = file_snapshot_build(sources, previous);
        registry_set_files(loader.files);
        snapshot_release(previous);
    }
    bool pending = sources->any_pending;
    pthread_mutex_unlock(&loader.lock);
    return pending;
}

static void wake_watcher()
{
    directory_watch_wake(&loader.watch);
}

static void *run_watcher_thread(void *)
{
    for (bool pending = false;; pending = scan_and_load(false)) {
        bool has_events =
            directory_watch_wait(&loader.watch, pending ? PENDING_POLL_MS : POLL_INTERVAL_MS);
        for (int i = 0; has_events && i < MAX_DEBOUNCE_ROUNDS; i++)
            has_events = directory_watch_wait(&loader.watch, DEBOUNCE_MS);
        if (loader.watcher.call.cancelled)
            return nullptr;
    }
}

const char *loader_find_directories(struct sources *sources, struct arena *arena)
{
    const char *bundled = process_find_data_path(arena, "tools.d");
    if (!bundled)
        return "The bundled tools.d directory is missing; put it beside the solua program, or in "
               "../share/solua from there";
    ARENA_PUSH(arena, sources->directories, sources->directory_count) = bundled;
    for (size_t i = 0; i < settings.tool_directory_count; i++) {
        const char *directory = settings.tool_directories[i];
        if (!file_is_directory(directory))
            return arena_format(arena,
                                "SOLUA_TOOLS names %s, which is not a directory; create it, or "
                                "change SOLUA_TOOLS",
                                directory);
        ARENA_PUSH(arena, sources->directories, sources->directory_count) = directory;
    }
    return nullptr;
}

const char *loader_start(struct arena *arena, struct loader_options options)
{
    const char *error_message = loader_find_directories(&loader.sources, arena);
    if (error_message)
        return error_message;
    loader.options = options;
    if (options.watch) {
        registry_enable_logging();
        directory_watch_open(&loader.watch);
        loader.sources.watch = &loader.watch;
        loader.watcher.on_stop = wake_watcher;
    }
    scan_and_load(true);
    if (!registration_sync_start(!options.mock_secrets, options.watch) ||
        (options.watch && !periodic_task_start(&loader.watcher, run_watcher_thread)))
        return "Could not start a thread; raise the limit on processes";
    return nullptr;
}

void loader_stop_watching()
{
    registration_sync_stop();
    periodic_task_stop(&loader.watcher);
}

struct library_set *loader_acquire_library_set()
{
    pthread_mutex_lock(&loader.lock);
    struct library_set *library_set = library_set_retain(loader.library_set);
    pthread_mutex_unlock(&loader.lock);
    return library_set;
}

void loader_reload()
{
    if (scan_and_load(true) && loader.options.watch)
        directory_watch_wake(&loader.watch);
}

/* Loads the bundled tools directory and those of SOLUA_TOOLS into the registry. Thread-safe. */
#pragma once
#include "tool/loader/source.h"
#include "tool/registry.h"

struct loader_options {
    bool watch;        /* reload when files change, and log load errors */
    bool mock_secrets; /* for specs, which must not see real secrets */
};

/* Loads every tool. Returns nullptr, or an error message in `arena`. */
[[nodiscard]] const char *loader_start(struct arena *arena, struct loader_options options);
/* Joins the watcher threads, so that no load runs at process exit. The tools are still served. */
void loader_stop_watching();

/* Returns the current _lib modules, which the caller releases. */
struct library_set *loader_acquire_library_set();
/* Sets `sources->directories` to the bundled directory, then those of SOLUA_TOOLS. Returns nullptr,
 * or an error message in `arena`. */
[[nodiscard]] const char *loader_find_directories(struct sources *sources, struct arena *arena);
/* Reads every file again, and returns once the result is being served. */
void loader_reload();

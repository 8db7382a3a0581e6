/* One thread that enforces the time limits of all running Lua, so that Lua itself runs with no
 * hook. */
#pragma once
#include "base/span.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

enum limit_kind { LIMIT_KIND_NONE, LIMIT_KIND_DEADLINE, LIMIT_KIND_CPU };

struct watchdog_entry {
    int64_t deadline;   /* on clock_get_monotonic_ms */
    atomic_int overrun; /* an enum limit_kind */
    /* The watchdog's own. */
    pthread_t thread;
    int64_t cpu_limit;
    LIST_ENTRY(watchdog_entry) link;
};

/* Watches the calling thread until watchdog_unregister. Once it passes `deadline` or SOLUA_LUA_MS,
 * `overrun` is set, and `interrupt` runs on it as a signal handler, again and again. A watch within
 * `parent`, which may be nullptr, shares its processor time. */
void watchdog_register(struct watchdog_entry *entry, const struct watchdog_entry *parent,
                       int64_t deadline, void (*interrupt)(int));
void watchdog_unregister(struct watchdog_entry *entry);

#include "sandbox/watchdog.h"
#include "base/os/clock.h"
#include "base/os/thread.h"
#include "core/periodic_task.h"
#include "core/settings.h"
#include <signal.h>
#include <stdlib.h>

enum {
    TICK_MS = 20,
    /* A request that waits for an upstream ends at the deadline itself, with a better message. */
    GRACE_MS = 40,
    MAX_IDLE_TICKS = 50,
    INTERRUPT_SIGNAL = SIGUSR2,
};

static struct {
    pthread_mutex_t lock;
    struct periodic_task task; /* never stopped */
    LIST_HEAD(, watchdog_entry) entries;
    unsigned idle_tick_count;
} watchdog = {.lock = PTHREAD_MUTEX_INITIALIZER, .task = PERIODIC_TASK_INITIALIZER};

static void check_limits(struct watchdog_entry *entry, int64_t now)
{
    /* Reading a thread's clock is a system call, so the count starts at the first tick that sees
     * `entry`, and a short call never incurs it. */
    int64_t used = thread_get_cpu_ms(entry->thread);
    if (!entry->cpu_limit)
        entry->cpu_limit = used + (int64_t)settings.lua_ms;
    if (!entry->overrun && used >= entry->cpu_limit)
        entry->overrun = LIMIT_KIND_CPU;
    if (!entry->overrun && now >= entry->deadline + GRACE_MS)
        entry->overrun = LIMIT_KIND_DEADLINE;
    if (entry->overrun)
        pthread_kill(entry->thread, INTERRUPT_SIGNAL);
}

static void *run_watchdog_thread(void *)
{
    for (int64_t wait_ms = TICK_MS; periodic_task_wait(&watchdog.task, wait_ms);) {
        pthread_mutex_lock(&watchdog.lock);
        int64_t now = clock_get_monotonic_ms();
        struct watchdog_entry *entry;
        LIST_FOREACH (entry, &watchdog.entries, link)
            check_limits(entry, now);
        watchdog.idle_tick_count = LIST_EMPTY(&watchdog.entries) ? watchdog.idle_tick_count + 1 : 0;
        wait_ms = watchdog.idle_tick_count < MAX_IDLE_TICKS ? TICK_MS : PERIODIC_TASK_MAX_WAIT_MS;
        pthread_mutex_unlock(&watchdog.lock);
    }
    return nullptr;
}

static void start_watchdog(void (*interrupt)(int))
{
    /* NODEFER, as the handler may jump out and leave the signal mask as it is. */
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART | SA_NODEFER};
    if (sigaction(INTERRUPT_SIGNAL, &action, nullptr) != 0 ||
        !periodic_task_start(&watchdog.task, run_watchdog_thread))
        abort(); /* no Lua may run unwatched */
}

/* A thread inherits its signal mask, ultimately from the parent process. */
static void unblock_interrupt()
{
    static thread_local bool is_unblocked;
    if (is_unblocked)
        return;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, INTERRUPT_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    is_unblocked = true;
}

void watchdog_register(struct watchdog_entry *entry, const struct watchdog_entry *parent,
                       int64_t deadline, void (*interrupt)(int))
{
    pthread_mutex_lock(&watchdog.lock);
    if (!watchdog.task.started)
        start_watchdog(interrupt);
    unblock_interrupt();
    entry->deadline = deadline;
    entry->overrun = LIMIT_KIND_NONE;
    entry->thread = pthread_self();
    entry->cpu_limit = parent ? parent->cpu_limit : 0;
    LIST_INSERT_HEAD(&watchdog.entries, entry, link);
    if (watchdog.idle_tick_count >= MAX_IDLE_TICKS)
        periodic_task_wake(&watchdog.task);
    watchdog.idle_tick_count = 0;
    pthread_mutex_unlock(&watchdog.lock);
}

void watchdog_unregister(struct watchdog_entry *entry)
{
    pthread_mutex_lock(&watchdog.lock);
    LIST_REMOVE(entry, link);
    pthread_mutex_unlock(&watchdog.lock);
}

/* A background thread that repeats its work, on a timer or a wakeup, until it is stopped:
 *
 *     do
 *         poll_store(periodic_task_reset_call(&task, &arena, 1000));
 *     while (periodic_task_wait(&task, 500));
 */
#pragma once
#include "core/call.h"
#include <pthread.h>

/* Initialize with PERIODIC_TASK_INITIALIZER. A stopped task cannot be restarted. */
struct periodic_task {
    struct call call; /* `cancelled` is the stop flag */
    /* If not nullptr, periodic_task_stop calls it to end a wait other than periodic_task_wait. */
    void (*on_stop)();
    pthread_t thread;
    bool started, has_wakeup;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

#define PERIODIC_TASK_INITIALIZER                                                                  \
    {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}

/* The timeout for a task that waits for periodic_task_wake alone. */
enum { PERIODIC_TASK_MAX_WAIT_MS = INT32_MAX };

/* Runs `run(nullptr)` on a new thread. Returns false if the thread cannot be created. */
[[nodiscard]] bool periodic_task_start(struct periodic_task *task, void *(*run)(void *));
/* Ends the current or the next periodic_task_wait of `task`. Safe from any thread. */
void periodic_task_wake(struct periodic_task *task);
/* Cancels `task->call`, and joins the thread if it was started. */
void periodic_task_stop(struct periodic_task *task);

/* Returns `task->call`, with a deadline in `timeout_ms` and no error, writes or affinity. Call it
 * only on the task's thread. */
struct call *periodic_task_reset_call(struct periodic_task *task, struct arena *arena,
                                      int64_t timeout_ms);
/* Blocks until `timeout_ms` elapses or `task` is woken or stopped. Returns false if it is stopped.
 */
bool periodic_task_wait(struct periodic_task *task, int64_t timeout_ms);

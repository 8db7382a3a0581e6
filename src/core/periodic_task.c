#include "core/periodic_task.h"
#include "base/os/thread.h"

#include "base/os/clock.h"

bool periodic_task_start(struct periodic_task *task, void *(*run)(void *unused))
{
    return task->started = thread_start(&task->thread, run, nullptr);
}

void periodic_task_wake(struct periodic_task *task)
{
    pthread_mutex_lock(&task->lock);
    task->has_wakeup = true;
    pthread_cond_signal(&task->changed);
    pthread_mutex_unlock(&task->lock);
}

void periodic_task_stop(struct periodic_task *task)
{
    task->call.cancelled = true;
    periodic_task_wake(task);
    if (task->on_stop)
        task->on_stop();
    if (task->started)
        pthread_join(task->thread, nullptr);
    task->started = false;
}

/* Assigns each member separately, because another thread may be setting `cancelled`. */
struct call *periodic_task_reset_call(struct periodic_task *task, struct arena *arena,
                                      int64_t timeout_ms)
{
    struct call *call = &task->call;
    call->arena = arena;
    call->deadline_ms = clock_get_monotonic_ms() + timeout_ms;
    call->error = (struct call_error){};
    write_tracker_reset(call);
    call->affinity_key = 0;
    return call;
}

bool periodic_task_wait(struct periodic_task *task, int64_t timeout_ms)
{
    struct timespec deadline = clock_get_deadline(CLOCK_MONOTONIC, timeout_ms);
    pthread_mutex_lock(&task->lock);
    for (bool timed_out = false; !task->call.cancelled && !task->has_wakeup && !timed_out;)
        timed_out =
            pthread_cond_clockwait(&task->changed, &task->lock, CLOCK_MONOTONIC, &deadline) != 0;
    task->has_wakeup = false;
    pthread_mutex_unlock(&task->lock);
    return !task->call.cancelled;
}

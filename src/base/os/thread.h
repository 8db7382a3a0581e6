/* Thread creation, scheduling and CPU accounting on Linux. */
#pragma once
#include <pthread.h>
#include <stdint.h>

/* Lua's C recursion limit assumes a stack of about this size. */
enum { THREAD_STACK_BYTES = 2 << 20 };

/* Runs `run(argument)` on a new joinable thread with THREAD_STACK_BYTES. Returns false on failure.
 */
[[nodiscard]] bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
/* Sets SCHED_BATCH on the calling thread, so that it does not preempt other threads on wakeup. That
 * saves context switches under load, and has no effect on an idle machine. */
void thread_set_batch_scheduling();
/* Returns the stack size of the calling thread in bytes, or 0 if it is unknown. */
size_t thread_get_stack_size();
/* Returns the CPU time that `thread` has used, or 0 if it is unknown. */
int64_t thread_get_cpu_ms(pthread_t thread);

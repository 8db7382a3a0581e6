/* Cooperative interruption for CPU-bound functions that must not be exited with `longjmp`. They
 * poll is_interrupted() and return early; the code that set `interrupt_flag` discards the result.
 */
#pragma once
#include <stdatomic.h>

/* Points to a value that another thread sets to nonzero on timeout. May be nullptr. */
extern thread_local const atomic_int *interrupt_flag;

static inline bool is_interrupted()
{
    return interrupt_flag && atomic_load_explicit(interrupt_flag, memory_order_relaxed);
}

/* The process-wide memory budget (SOLUA_MEMORY_BYTES). Safe from any thread. Memory that an arena
 * owns is counted through arena_reserve instead. */
#pragma once
#include <stddef.h>

/* Sets the limit, which is otherwise SIZE_MAX. Call it before any thread starts. */
void budget_set_limit(size_t max_bytes);
/* Counts `size` bytes as used. Returns false, and counts nothing, if that exceeds the limit. */
[[nodiscard]] bool budget_acquire(size_t size);
/* Returns `size` acquired bytes to the budget. */
void budget_release(size_t size);

/* The glibc allocator: its tuning, and allocation that cannot fail. Safe from any thread. */
#pragma once
#include <stddef.h>

/* Sets the malloc parameters. Call it once, before any thread starts. */
void allocator_init();
/* Returns freed pages to the kernel. */
void allocator_trim();
/* Calls allocator_trim if the resident size exceeds `max_resident_bytes`, and stops retaining freed
 * pages until the resident size is below half of that. */
void allocator_trim_if_above(size_t max_resident_bytes);

/* Returns `size` zeroed bytes, to be released with free(). For data that outlives a call. */
[[gnu::returns_nonnull]] void *alloc_or_abort(size_t size);
/* Resizes `memory`, which may be nullptr, as realloc does. */
[[gnu::returns_nonnull]] void *realloc_or_abort(void *memory, size_t size);

/* Recycles arena chunks in each thread. glibc's own per-thread cache ends at about 1 KB, and a
 * larger block takes a heap's lock. */
#pragma once
#include <stddef.h>

/* A size that malloc does not round up, so that malloc_usable_size identifies a chunk. */
enum { CACHED_CHUNK_BYTES = 8024 };

/* As malloc, but aborts on failure. */
[[gnu::returns_nonnull]] void *chunk_cache_allocate(size_t size);
/* As free. `block` may come from any thread. */
void chunk_cache_free(void *block);

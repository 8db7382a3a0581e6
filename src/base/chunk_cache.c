#include "base/chunk_cache.h"
#include "base/allocator.h"
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

/* A typical call uses two chunks. Under ASan, reuse would hide a use after free. */
#ifdef __SANITIZE_ADDRESS__
static const size_t max_chunk_count = 0;
#else
static const size_t max_chunk_count = 2;
#endif

static thread_local struct {
    void *first; /* each chunk starts with the address of the next */
    size_t count;
    bool has_exit_handler;
} cache;
static pthread_key_t exit_key;

static void *pop_chunk()
{
    void **chunk = cache.first;
    cache.first = *chunk;
    cache.count--;
    return chunk;
}

static void free_chunks(void *)
{
    while (cache.count)
        free(pop_chunk());
    cache.has_exit_handler = false;
}

[[gnu::constructor]] static void create_exit_key()
{
    if (pthread_key_create(&exit_key, free_chunks) != 0)
        abort();
}

void *chunk_cache_allocate(size_t size)
{
    return size == CACHED_CHUNK_BYTES && cache.count ? pop_chunk()
                                                     : realloc_or_abort(nullptr, size);
}

void chunk_cache_free(void *block)
{
    if (cache.count == max_chunk_count || malloc_usable_size(block) != CACHED_CHUNK_BYTES) {
        free(block);
        return;
    }
    if (!cache.has_exit_handler)
        cache.has_exit_handler = pthread_setspecific(exit_key, &cache) == 0;
    *(void **)block = cache.first;
    cache.first = block;
    cache.count++;
}

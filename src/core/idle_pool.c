#include "core/idle_pool.h"
#include "base/allocator.h"
#include "base/os/clock.h"
#include <string.h>

struct idle_pool_entry {
    void *item;
    int64_t released_ms;
};

void *idle_pool_acquire(struct idle_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    void *item = pool->count ? pool->entries[--pool->count].item : nullptr;
    pthread_mutex_unlock(&pool->lock);
    return item;
}

void idle_pool_release(struct idle_pool *pool, void *item)
{
    int64_t now_ms = clock_get_monotonic_ms();
    pthread_mutex_lock(&pool->lock);
    if (pool->count == pool->capacity) {
        pool->capacity = 2 * pool->capacity + 1;
        pool->entries = realloc_or_abort(pool->entries, pool->capacity * sizeof *pool->entries);
    }
    pool->entries[pool->count++] = (struct idle_pool_entry){item, now_ms};
    while (pool->count > pool->max_count ||
           (pool->count && now_ms - pool->entries->released_ms >= pool->max_idle_ms)) {
        void *oldest = pool->entries->item;
        memmove(pool->entries, pool->entries + 1, --pool->count * sizeof *pool->entries);
        pthread_mutex_unlock(&pool->lock);
        pool->destroy(oldest);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

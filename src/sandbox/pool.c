#include "sandbox/pool.h"
#include "core/settings.h"

enum { MAX_IDLE = 256, MAX_IDLE_SNAPSHOT_BYTES = 24 << 20 };

/* `idle` is ordered from least to most recently used. */
static struct {
    pthread_mutex_t lock;
    struct idle {
        uint64_t script_id;
        struct sandbox *sandbox;
    } idle[MAX_IDLE];
    size_t count, snapshot_bytes, pinned_bytes;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct sandbox *remove_entry(size_t index)
{
    struct sandbox *sandbox = pool.idle[index].sandbox;
    pool.snapshot_bytes -= sandbox->snapshot.usage.region_used;
    pool.pinned_bytes -= sandbox->snapshot.pinned_bytes;
    pool.count--;
    memmove(&pool.idle[index], &pool.idle[index + 1], (pool.count - index) * sizeof *pool.idle);
    return sandbox;
}

struct sandbox *pool_acquire(uint64_t script_id)
{
    struct sandbox *sandbox = nullptr;
    pthread_mutex_lock(&pool.lock);
    for (size_t i = pool.count; i-- > 0 && !sandbox;)
        if (pool.idle[i].script_id == script_id)
            sandbox = remove_entry(i);
    pthread_mutex_unlock(&pool.lock);
    return sandbox;
}

/* States larger than a heap's region share a quarter of the memory budget, separate from
 * MAX_IDLE_SNAPSHOT_BYTES, so that they do not evict the small ones. */
static void evict_large_states()
{
    for (size_t i = 0; i < pool.count && pool.pinned_bytes > settings.memory_bytes / 4;) {
        if (pool.idle[i].sandbox->snapshot.pinned_bytes)
            sandbox_free(remove_entry(i));
        else
            i++;
    }
}

void pool_release(struct sandbox *sandbox)
{
    if (!sandbox->snapshot_script_id) {
        sandbox_free(sandbox);
        return;
    }
    heap_restore(&sandbox->heap, &sandbox->snapshot);
    pthread_mutex_lock(&pool.lock);
    pool.snapshot_bytes += sandbox->snapshot.usage.region_used;
    pool.pinned_bytes += sandbox->snapshot.pinned_bytes;
    if (sandbox->snapshot.pinned_bytes)
        evict_large_states();
    while (pool.count == MAX_IDLE || (pool.count && pool.snapshot_bytes > MAX_IDLE_SNAPSHOT_BYTES))
        sandbox_free(remove_entry(0));
    pool.idle[pool.count++] = (struct idle){sandbox->snapshot_script_id, sandbox};
    pthread_mutex_unlock(&pool.lock);
}

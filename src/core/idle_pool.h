/* A pool of idle, interchangeable resources, such as connections. Safe from any thread. It is LIFO,
 * so that few items stay in use and the others expire. */
#pragma once
#include <pthread.h>
#include <stdint.h>

struct idle_pool {
    size_t max_count;
    int64_t max_idle_ms;
    void (*destroy)(void *item); /* called with no lock held */

    pthread_mutex_t lock;            /* initialize to PTHREAD_MUTEX_INITIALIZER */
    struct idle_pool_entry *entries; /* oldest first */
    size_t count, capacity;
};

/* Removes and returns the most recently released item, or nullptr if `pool` is empty. */
void *idle_pool_acquire(struct idle_pool *pool);
/* Adds `item`, then destroys the oldest items that exceed `max_count` or `max_idle_ms`. */
void idle_pool_release(struct idle_pool *pool, void *item);

#include "idl/cache.h"
#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>

enum { MAX_ENTRIES = 256, MAX_BYTES = 48 << 20 };

static struct {
    pthread_mutex_t lock;
    struct cache_entry *entries[MAX_ENTRIES];
    size_t count, bytes;
    uint64_t use_counter;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct cache_entry *cache_entry_create()
{
    struct cache_entry *entry = alloc_or_abort(sizeof *entry);
    entry->ref_count = 1;
    return entry;
}

void cache_release(struct cache_entry *entry)
{
    if (!entry || --entry->ref_count > 0)
        return;
    arena_free(&entry->arena);
    free(entry);
}

static struct cache_entry **find_slot(const char *key)
{
    for (size_t i = 0; i < cache.count; i++)
        if (strcmp(cache.entries[i]->key, key) == 0)
            return &cache.entries[i];
    return nullptr;
}

static struct cache_entry **find_least_recently_used()
{
    struct cache_entry **oldest = cache.entries;
    for (size_t i = 1; i < cache.count; i++)
        if (cache.entries[i]->last_used < (*oldest)->last_used)
            oldest = &cache.entries[i];
    return oldest;
}

static void evict_slot(struct cache_entry **entry_slot)
{
    if (!entry_slot)
        return;
    cache.bytes -= (*entry_slot)->size;
    cache_release(*entry_slot);
    *entry_slot = cache.entries[--cache.count];
}

void cache_store(struct cache_entry *entry, const char *key, size_t size)
{
    entry->key = arena_copy(&entry->arena, span_from_string(key));
    entry->size = size;
    entry->ref_count++;
    pthread_mutex_lock(&cache.lock);
    evict_slot(find_slot(key));
    while (cache.count == MAX_ENTRIES || (cache.count && cache.bytes + size > MAX_BYTES))
        evict_slot(find_least_recently_used());
    entry->last_used = ++cache.use_counter;
    cache.entries[cache.count++] = entry;
    cache.bytes += size;
    pthread_mutex_unlock(&cache.lock);
}

struct cache_entry *cache_find(const char *key)
{
    pthread_mutex_lock(&cache.lock);
    struct cache_entry **entry_slot = find_slot(key), *entry = entry_slot ? *entry_slot : nullptr;
    if (entry) {
        entry->ref_count++;
        entry->last_used = ++cache.use_counter;
    }
    pthread_mutex_unlock(&cache.lock);
    return entry;
}

void cache_evict(const char *key)
{
    pthread_mutex_lock(&cache.lock);
    evict_slot(find_slot(key));
    pthread_mutex_unlock(&cache.lock);
}

void fingerprint_compute(char out[FINGERPRINT_STRING_SIZE], const struct span *parts, size_t count)
{
    uint8_t digest[FINGERPRINT_STRING_SIZE / 2];
    crypto_generichash_state state;
    crypto_generichash_init(&state, nullptr, 0, sizeof digest);
    for (size_t i = 0; i < count; i++) {
        uint64_t len = parts[i].len;
        crypto_generichash_update(&state, (const uint8_t *)&len, sizeof len);
        if (len)
            crypto_generichash_update(&state, (const uint8_t *)parts[i].data, len);
    }
    crypto_generichash_final(&state, digest, sizeof digest);
    sodium_bin2hex(out, FINGERPRINT_STRING_SIZE, digest, sizeof digest);
}

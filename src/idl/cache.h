/* An LRU cache of compiled IDLs and Web3MCP configs, bounded by entry count and bytes. Safe from
 * any thread. Entries are reference-counted and never expire: callers compare fingerprints. */
#pragma once
#include "base/arena.h"
#include <stdatomic.h>

/* 64 hex digits. */
enum { FINGERPRINT_STRING_SIZE = 65 };

/* The creator sets `arena`, `value` and `fingerprint`. An entry is immutable after cache_store. */
struct cache_entry {
    struct arena arena; /* owns `value` */
    void *value;
    char fingerprint[FINGERPRINT_STRING_SIZE];

    atomic_uint ref_count;
    const char *key;
    size_t size;
    uint64_t last_used;
};

/* Returns an empty entry with a reference count of 1. */
struct cache_entry *cache_entry_create();
/* Stores `entry` under `key`, replacing any previous entry. `size` is its approximate size in
 * bytes. The caller retains its reference. */
void cache_store(struct cache_entry *entry, const char *key, size_t size);
/* Returns a new reference to the entry under `key`, or nullptr. */
struct cache_entry *cache_find(const char *key);
void cache_evict(const char *key);
/* Drops one reference. `entry` may be nullptr. */
void cache_release(struct cache_entry *entry);

/* Writes the hex digest of the `count` length-prefixed `parts` to `out`. */
void fingerprint_compute(char out[FINGERPRINT_STRING_SIZE], const struct span *parts, size_t count);

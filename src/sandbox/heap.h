/* The memory of one Lua state, with byte-exact snapshots.
 *
 * All of a state is in its heap. Restoring the snapshot saved after a tool's file ran therefore
 * yields a clean state for the cost of one memcpy, whatever the last call did. */
#pragma once
#include "base/span.h"

enum { HEAP_ALIGNMENT = 16, HEAP_SMALL_MAX = 1024 };

struct heap {
    char *region; /* blocks come from here until it is full, and then from malloc */
    size_t limit;
    struct heap_usage {
        size_t region_used, bytes;
        void *free_lists[HEAP_SMALL_MAX / HEAP_ALIGNMENT + 1];
    } usage;
    struct overflow_block *overflow; /* from malloc, since the last save or restore */
    struct overflow_block *pinned;   /* from malloc, and part of a snapshot; newest first */
    size_t reserved_bytes;
    bool over_budget; /* the last failed allocation lacked server memory, and was within `limit` */
};

/* Zero-initialize it. A snapshot is valid only for the heap that it was saved from, and only until
 * an older snapshot of that heap is restored. */
struct heap_snapshot {
    struct heap_usage usage;
    struct overflow_block *pinned;
    size_t pinned_bytes; /* reserved from the server's budget */
    char *bytes;         /* the used part of the region, then each pinned block */
};

[[nodiscard]] bool heap_open(struct heap *heap, size_t limit);
void heap_close(struct heap *heap);

/* As a lua_Alloc, but `old_size` is 0 for a new block. Returns nullptr if a limit is exceeded. */
void *heap_resize(struct heap *heap, void *block, size_t old_size, size_t new_size);

/* Replaces `snapshot`. Returns false, and leaves it empty, if there is no memory for the copy. */
[[nodiscard]] bool heap_save(struct heap *heap, struct heap_snapshot *snapshot);
void heap_restore(struct heap *heap, const struct heap_snapshot *snapshot);
void heap_free_snapshot(struct heap_snapshot *snapshot);

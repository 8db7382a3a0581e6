#include "sandbox/heap.h"
#include "base/arena.h"
#include "base/budget.h"
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    REGION_BYTES = 512 << 10, /* virtual: only touched pages become resident */
    RESIDENT_STEP = 64 << 10,
    BUDGET_STEP = 256 << 10,
};

/* The header of a block from malloc. A pinned block keeps its address even after Lua frees it,
 * because a snapshot points to it; its `previous` is the block itself. */
struct overflow_block {
    struct overflow_block *next, *previous;
};

bool heap_open(struct heap *heap, size_t limit)
{
    void *region =
        mmap(nullptr, REGION_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *heap = (struct heap){.region = region, .limit = limit};
    return region != MAP_FAILED;
}

static size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

static bool is_in_region(const struct heap *heap, const void *block)
{
    return (uintptr_t)block - (uintptr_t)heap->region < REGION_BYTES;
}

static bool is_resizable(const struct heap *heap, const void *block)
{
    const struct overflow_block *header = (const struct overflow_block *)block - 1;
    return !is_in_region(heap, block) && header->previous != header;
}

static void *allocate_in_region(struct heap *heap, size_t size)
{
    struct heap_usage *usage = &heap->usage;
    size = round_up(size, HEAP_ALIGNMENT);
    void **freed = size <= HEAP_SMALL_MAX ? usage->free_lists[size / HEAP_ALIGNMENT] : nullptr;
    if (freed) {
        usage->free_lists[size / HEAP_ALIGNMENT] = *freed;
        return freed;
    }
    if (size > REGION_BYTES - usage->region_used)
        return nullptr;
    usage->region_used += size;
    return heap->region + usage->region_used - size;
}

/* `block` is nullptr, or resizable. */
static void *resize_overflow_block(struct heap *heap, void *block, size_t size)
{
    struct overflow_block *old = block ? (struct overflow_block *)block - 1 : nullptr;
    struct overflow_block *header = realloc(old, sizeof *header + size);
    if (!header)
        return nullptr;
    if (!block)
        *header = (struct overflow_block){.next = heap->overflow};
    *(header->previous ? &header->previous->next : &heap->overflow) = header;
    if (header->next)
        header->next->previous = header;
    return header + 1;
}

static void free_block(struct heap *heap, void *block, size_t size)
{
    if (is_resizable(heap, block)) {
        struct overflow_block *header = (struct overflow_block *)block - 1;
        *(header->previous ? &header->previous->next : &heap->overflow) = header->next;
        if (header->next)
            header->next->previous = header->previous;
        free(header);
    } else if (is_in_region(heap, block) && size <= HEAP_SMALL_MAX) {
        void **list = &heap->usage.free_lists[round_up(size, HEAP_ALIGNMENT) / HEAP_ALIGNMENT];
        *(void **)block = *list;
        *list = block;
    }
}

static bool reserve_budget(struct heap *heap, size_t total_bytes)
{
    size_t covered = REGION_BYTES + heap->reserved_bytes;
    if (total_bytes <= covered)
        return true;
    size_t increment = round_up(total_bytes - covered, BUDGET_STEP);
    if (!budget_acquire(increment))
        return false;
    heap->reserved_bytes += increment;
    return true;
}

static void *move_block(struct heap *heap, void *block, size_t old_size, size_t new_size)
{
    if (block && is_resizable(heap, block))
        return resize_overflow_block(heap, block, new_size);
    void *moved = allocate_in_region(heap, new_size);
    if (!moved && !(moved = resize_overflow_block(heap, nullptr, new_size)))
        return nullptr;
    if (block) {
        memcpy(moved, block, old_size < new_size ? old_size : new_size);
        free_block(heap, block, old_size);
    }
    return moved;
}

void *heap_resize(struct heap *heap, void *block, size_t old_size, size_t new_size)
{
    void *result = nullptr;
    size_t extra = new_size > old_size ? new_size - old_size : 0;
    /* Only a failure sets over_budget: Lua allocates again while it unwinds from one. */
    if (extra > heap->limit - heap->usage.bytes) {
        heap->over_budget = false;
        return nullptr;
    }
    if ((extra && !reserve_budget(heap, heap->usage.bytes + extra)) ||
        (new_size && !(result = move_block(heap, block, old_size, new_size)))) {
        heap->over_budget = true;
        return nullptr;
    }
    if (!new_size && block)
        free_block(heap, block, old_size);
    heap->usage.bytes += new_size - old_size;
    return result;
}

/* Frees the blocks of `list` that precede `end`. */
static void free_blocks(struct overflow_block **list, const struct overflow_block *end)
{
    for (struct overflow_block *next; *list != end; *list = next) {
        next = (*list)->next;
        free(*list);
    }
}

static void free_overflow_blocks(struct heap *heap, const struct overflow_block *first_retained)
{
    free_blocks(&heap->overflow, nullptr);
    free_blocks(&heap->pinned, first_retained);
    if (heap->reserved_bytes)
        budget_release(heap->reserved_bytes);
    heap->reserved_bytes = 0;
}

static size_t get_block_size(struct overflow_block *header)
{
    return malloc_usable_size(header) - sizeof *header;
}

static void pin_blocks(struct heap *heap)
{
    for (struct overflow_block *header; (header = heap->overflow); heap->pinned = header) {
        heap->overflow = header->next;
        *header = (struct overflow_block){.next = heap->pinned, .previous = header};
    }
}

bool heap_save(struct heap *heap, struct heap_snapshot *snapshot)
{
    heap_free_snapshot(snapshot);
    pin_blocks(heap);
    size_t pinned_bytes = 0;
    for (struct overflow_block *header = heap->pinned; header; header = header->next)
        pinned_bytes += get_block_size(header);
    if (pinned_bytes && !budget_acquire(pinned_bytes))
        return false;
    *snapshot = (struct heap_snapshot){heap->usage, heap->pinned, pinned_bytes,
                                       malloc(heap->usage.region_used + pinned_bytes)};
    if (!snapshot->bytes) {
        heap_free_snapshot(snapshot);
        return false;
    }
    char *cursor = mempcpy(snapshot->bytes, heap->region, heap->usage.region_used);
    for (struct overflow_block *header = heap->pinned; header; header = header->next)
        cursor = mempcpy(cursor, header + 1, get_block_size(header));
    return true;
}

void heap_restore(struct heap *heap, const struct heap_snapshot *snapshot)
{
    free_overflow_blocks(heap, snapshot->pinned);
    size_t resident_bytes = round_up(snapshot->usage.region_used + RESIDENT_STEP, RESIDENT_STEP);
    if (heap->usage.region_used > resident_bytes)
        madvise(heap->region + resident_bytes, REGION_BYTES - resident_bytes, MADV_DONTNEED);
    heap->usage = snapshot->usage;
    memcpy(heap->region, snapshot->bytes, snapshot->usage.region_used);
    const char *cursor = snapshot->bytes + snapshot->usage.region_used;
    for (struct overflow_block *header = heap->pinned; header; header = header->next) {
        size_t size = get_block_size(header);
        memcpy(header + 1, cursor, size);
        cursor += size;
    }
}

void heap_free_snapshot(struct heap_snapshot *snapshot)
{
    free(snapshot->bytes);
    if (snapshot->pinned_bytes)
        budget_release(snapshot->pinned_bytes);
    *snapshot = (struct heap_snapshot){};
}

void heap_close(struct heap *heap)
{
    free_overflow_blocks(heap, nullptr);
    munmap(heap->region, REGION_BYTES);
}

#include "base/arena.h"
#include "base/budget.h"
#include "base/chunk_cache.h"
#include <stdio.h>
#include <stdlib.h>

/* A larger allocation gets its own block. Under ASan each one does, so that ASan checks its bounds.
 */
#ifdef __SANITIZE_ADDRESS__
enum { MAX_CHUNK_ALLOCATION = 0 };
#else
enum { MAX_CHUNK_ALLOCATION = 2048 };
#endif

/* Not a <sys/queue.h> list, whose first element points to the head: arenas are copied by value. */
struct arena_block {
    struct arena_block *next, *previous;
    alignas(max_align_t) char bytes[];
};

enum { CHUNK_SIZE = CACHED_CHUNK_BYTES - sizeof(struct arena_block) };

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = chunk_cache_allocate(sizeof *block + size);
    block->previous = nullptr;
    block->next = arena->blocks;
    if (block->next)
        block->next->previous = block;
    arena->blocks = block;
    return block->bytes;
}

void *arena_alloc_uninitialized(struct arena *arena, size_t size)
{
    if (size > MAX_CHUNK_ALLOCATION)
        return add_block(arena, size);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || size > (size_t)(arena->end - arena->next)) {
        size_t chunk_size = arena->chunk_size ? arena->chunk_size : CHUNK_SIZE;
        if (size >= chunk_size)
            return add_block(arena, size);
        arena->next = add_block(arena, chunk_size);
        arena->end = arena->next + chunk_size;
    }
    arena->next += size;
    return arena->next - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(arena_alloc_uninitialized(arena, size), 0, size);
}

void *arena_grow(struct arena *arena, void *block, size_t old_size, size_t new_size)
{
    if (old_size <= MAX_CHUNK_ALLOCATION) {
        void *grown = arena_alloc_uninitialized(arena, new_size);
        return old_size ? memcpy(grown, block, old_size) : grown;
    }
    struct arena_block *header = (void *)((char *)block - offsetof(struct arena_block, bytes));
    header = realloc_or_abort(header, sizeof *header + new_size);
    *(header->previous ? &header->previous->next : &arena->blocks) = header;
    if (header->next)
        header->next->previous = header;
    return header->bytes;
}

void *arena_extend(struct arena *arena, void *array, size_t count, size_t item_size)
{
    bool is_full = count == 0 || (count >= 4 && (count & (count - 1)) == 0);
    if (!is_full)
        return array;
    return arena_grow(arena, array, count * item_size, (count ? count * 2 : 4) * item_size);
}

char *arena_copy(struct arena *arena, struct span string)
{
    char *copy = arena_alloc_uninitialized(arena, string.len + 1);
    if (string.len)
        memcpy(copy, string.data, string.len);
    copy[string.len] = '\0';
    return copy;
}

char *arena_vformat(struct arena *arena, const char *format, va_list args)
{
    char stack_buffer[256];
    va_list args_copy;
    va_copy(args_copy, args);
    int written = vsnprintf(stack_buffer, sizeof stack_buffer, format, args);
    size_t len = written < 0 ? 0 : (size_t)written;
    char *string;
    if (len < sizeof stack_buffer) {
        string = arena_copy(arena, (struct span){stack_buffer, len});
    } else {
        string = arena_alloc_uninitialized(arena, len + 1);
        vsnprintf(string, len + 1, format, args_copy);
    }
    va_end(args_copy);
    return string;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *string = arena_vformat(arena, format, args);
    va_end(args);
    return string;
}

bool arena_reserve(struct arena *arena, size_t size)
{
    if (!budget_acquire(size))
        return false;
    arena->reserved += size;
    return true;
}

void arena_transfer_reservation(struct arena *to, struct arena *from)
{
    to->reserved += from->reserved;
    from->reserved = 0;
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        chunk_cache_free(block);
    }
    if (arena->reserved)
        budget_release(arena->reserved);
    *arena = (struct arena){};
}

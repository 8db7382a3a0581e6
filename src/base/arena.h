/* A region allocator: everything in an arena is freed at once. A zeroed arena is empty. One thread
 * uses it at a time.
 *
 * Allocation never returns nullptr. Code that lets untrusted input decide a size must first call
 * arena_reserve, which draws on the process-wide memory budget. */
#pragma once
#include "base/allocator.h"
#include "base/span.h"
#include <stdarg.h>

struct arena {
    struct arena_block *blocks;
    char *next, *end;
    size_t reserved;
    size_t chunk_size; /* overrides the default if not 0; for many small, long-lived arenas */
};

/* Returns `size` zeroed bytes, aligned for any type. */
[[gnu::returns_nonnull]] void *arena_alloc(struct arena *arena, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
/* Returns `size` uninitialized bytes, aligned for any type. */
[[gnu::returns_nonnull]] void *arena_alloc_uninitialized(struct arena *arena, size_t size);
/* Resizes `block`, which is nullptr or an allocation of exactly `old_size` bytes in `arena`.
 * Returns its new address. The added bytes are uninitialized. */
[[gnu::returns_nonnull]] void *arena_grow(struct arena *arena, void *block, size_t old_size,
                                          size_t new_size);
/* Appends an element to `array`, increments `count`, and evaluates to that element as an lvalue.
 * Only this macro may grow `array`. */
#define ARENA_PUSH(arena, array, count)                                                            \
    (*((array) = arena_extend(arena, array, count, sizeof *(array)), &(array)[(count)++]))
[[gnu::returns_nonnull]] void *arena_extend(struct arena *arena, void *array, size_t count,
                                            size_t item_size);

/* arena_copy, arena_format and arena_vformat return NUL-terminated strings. */
char *arena_copy(struct arena *arena, struct span string);
PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);
char *arena_vformat(struct arena *arena, const char *format, va_list args);

/* Returns a copy of `string`, or nullptr if it is nullptr. */
static inline char *arena_copy_string(struct arena *arena, const char *string)
{
    return string ? arena_copy(arena, span_from_string(string)) : nullptr;
}

/* Data that can become a result is stored once as received, and twice more in an MCP response. */
enum { RESPONSE_COPY_COUNT = 3 };

/* Acquires `size` bytes of the budget until arena_free. Returns false if that exceeds the limit. */
[[nodiscard]] bool arena_reserve(struct arena *arena, size_t size);
/* Moves the budget reservation of `from` to `to`, after its data has been copied there. */
void arena_transfer_reservation(struct arena *to, struct arena *from);
/* Frees all allocations and the reservation. `arena` is then empty and reusable. */
void arena_free(struct arena *arena);

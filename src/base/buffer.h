/* A growable byte buffer. Initialize it as `{.arena = arena}`; the arena owns the data. */
#pragma once
#include "base/arena.h"

struct buffer {
    struct arena *arena;
    char *data;
    size_t len, capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);

/* Ensures capacity for `extra` more bytes and a NUL, and returns the write position. The caller
 * adds the number of bytes written to `len`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer->data || extra >= buffer->capacity - buffer->len)
        buffer_grow(buffer, extra);
    return buffer->data + buffer->len;
}

static inline void buffer_append(struct buffer *buffer, struct span bytes)
{
    if (bytes.len)
        memcpy(buffer_reserve(buffer, bytes.len), bytes.data, bytes.len);
    buffer->len += bytes.len;
}

static inline void buffer_append_string(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, span_from_string(string));
}

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->len++;
}

void buffer_append_unsigned(struct buffer *buffer, uint64_t value);
void buffer_append_signed(struct buffer *buffer, int64_t value);
/* Appends `value` with the fewest digits that round-trip. */
void buffer_append_double(struct buffer *buffer, double value);
PRINTF_LIKE(2) void buffer_append_format(struct buffer *buffer, const char *format, ...);

/* Returns the contents, NUL-terminated. The span is valid until `buffer` is next modified. */
static inline struct span buffer_to_span(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return (struct span){buffer->data, buffer->len};
}

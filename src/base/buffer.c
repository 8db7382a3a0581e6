#include "base/buffer.h"
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { INITIAL_CAPACITY = 240 };

void buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t capacity = buffer->capacity ? buffer->capacity * 2 : INITIAL_CAPACITY;
    /* The extra capacity lets a short suffix follow a large append without a reallocation. */
    if (capacity <= buffer->len + extra)
        capacity = buffer->len + extra + INITIAL_CAPACITY;
    buffer->data = arena_grow(buffer->arena, buffer->data, buffer->capacity, capacity);
    buffer->capacity = capacity;
}

void buffer_append_unsigned(struct buffer *buffer, uint64_t value)
{
    char digits[20];
    char *end = digits + sizeof digits, *start = end;
    do {
        *--start = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    buffer_append(buffer, span_from_range(start, end));
}

void buffer_append_signed(struct buffer *buffer, int64_t value)
{
    if (value < 0)
        buffer_append_byte(buffer, '-');
    buffer_append_unsigned(buffer, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void buffer_append_double(struct buffer *buffer, double value)
{
    char text[sizeof "-1.2345678901234567e-308"];
    int digits = DBL_DIG;
    do
        snprintf(text, sizeof text, "%.*g", digits, value);
    while (digits++ < DBL_DECIMAL_DIG && strtod(text, nullptr) != value);
    buffer_append_string(buffer, text);
}

void buffer_append_format(struct buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buffer_append_string(buffer, arena_vformat(buffer->arena, format, args));
    va_end(args);
}

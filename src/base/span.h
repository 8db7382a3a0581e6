/* A non-owning view of bytes, and the macros that most files use. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PRINTF_LIKE(index) [[gnu::format(printf, index, (index) + 1)]]
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* `data` is nullptr for an absent value. It is NUL-terminated only where a function says so. */
struct span {
    const char *data;
    size_t len;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})
/* The two arguments of "%.*s". */
#define SPAN_ARG(span) (int)(span).len, (span).data

static inline struct span span_from_string(const char *string)
{
    return (struct span){string, string ? strlen(string) : 0};
}

static inline struct span span_from_range(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline struct span span_skip(struct span span, size_t offset)
{
    return (struct span){span.data + offset, span.len - offset};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool span_equals_string(struct span span, const char *string)
{
    return span_equal(span, span_from_string(string));
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    size_t len = strlen(prefix);
    return span.len >= len && span_equal((struct span){span.data, len}, span_from_string(prefix));
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
    size_t len = strlen(suffix);
    return span.len >= len && span_equals_string(span_skip(span, span.len - len), suffix);
}

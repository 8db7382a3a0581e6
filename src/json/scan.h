/* Strict JSON validation, with no tree and no allocation. A leading byte-order mark is skipped.
 * cJSON is more lenient, so it receives only text that passed this scan. */
#pragma once
#include "base/span.h"

/* An upstream wraps the data that it received, so a response may nest deeper than a request. */
enum { JSON_MAX_DEPTH = 256 };

struct json_scan {
    const char *start, *cursor, *end;
    unsigned max_depth;
    char closer;               /* of the container that json_next iterates over */
    const char *error_message; /* or nullptr; if set, `cursor` is the error's position */
    size_t value_count;
    bool is_nested; /* set by json_enter_value(): text may follow the container */
    bool too_deep, has_nul, has_lone_surrogate, has_long_number;
};

/* Returns whether `text` is exactly one JSON value, nested at most `max_depth` levels. */
bool json_scan(struct json_scan *scan, struct span text, unsigned max_depth);

/* Iterates over one array or object, and validates it:
 *
 *     json_enter(&scan, text, '{');
 *     while (json_next(&scan, &key, &value)) ...
 *     if (scan.error_message) ...
 *
 * `key`, which may be nullptr, is set to the text between the quotes, still escaped. */
bool json_enter(struct json_scan *scan, struct span text, char opener);
bool json_next(struct json_scan *scan, struct span *key, struct span *value);

/* json_next() in two steps, for visiting nested containers in one pass. json_next_key() leaves
 * `scan->cursor` at the start of the value. Follow it with json_skip_value(), or with
 * json_enter_value(), iteration over `child`, and json_leave_value(). */
bool json_next_key(struct json_scan *scan, struct span *key);
/* Returns false if the value is malformed. */
bool json_skip_value(struct json_scan *scan, struct span *value);
/* Returns false, and consumes nothing, unless the value is a container within the depth limit. */
bool json_enter_value(struct json_scan *child, const struct json_scan *scan);
/* Returns false if the value is malformed. */
bool json_leave_value(struct json_scan *scan, const struct json_scan *child, struct span *value);

/* Returns the JSON text of the member `name` of `object`; `data` is nullptr if it is absent. */
struct span json_find_member(struct span object, const char *name);

enum { JSON_BLOCK_BYTES = 16 };

/* Returns the number of ASCII bytes at `cursor` that need no JSON escape, up to JSON_BLOCK_BYTES.
 */
static inline size_t json_count_plain_bytes(const char *cursor, const char *end)
{
    /* The compiler turns this type into the machine's vector instructions. */
    typedef signed char block [[gnu::vector_size(JSON_BLOCK_BYTES)]];
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte must be the lowest");
    size_t count = 0;
    if (__builtin_expect(end - cursor < JSON_BLOCK_BYTES, false)) {
        while (cursor + count < end && (signed char)cursor[count] >= ' ' && cursor[count] != '"' &&
               cursor[count] != '\\')
            count++;
        return count;
    }
    block bytes;
    uint64_t halves[2];
    memcpy(&bytes, cursor, sizeof bytes);
    block special = (bytes < ' ') | (bytes == '"') | (bytes == '\\');
    memcpy(halves, &special, sizeof halves);
    if (halves[0])
        return (size_t)__builtin_ctzll(halves[0]) / 8;
    return halves[1] ? 8 + (size_t)__builtin_ctzll(halves[1]) / 8 : JSON_BLOCK_BYTES;
}

/* Returns the first byte from `cursor` that is not ASCII or needs a JSON escape, or `end`. */
const char *json_skip_plain(const char *cursor, const char *end);
/* Returns the UTF-16 code unit of a \uXXXX escape at `cursor`, or -1. */
int json_parse_escaped_unit(const char *cursor, const char *end);
bool json_is_surrogate_pair(const char *cursor, const char *end);

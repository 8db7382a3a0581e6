#include "net/escaped_search.h"
#include "json/scan.h"
#include <sodium.h>

enum { MAX_UTF8_BYTES = 4, UNICODE_ESCAPE_BYTES = 6 };

/* One escape sequence, or one byte that is not part of any. */
struct token {
    size_t encoded_len, decoded_len;
    uint8_t decoded[MAX_UTF8_BYTES];
};

static struct token create_utf8_token(size_t encoded_len, uint32_t code_point)
{
    static const uint8_t prefixes[] = {0x00, 0xC0, 0xE0, 0xF0};
    size_t last = (size_t)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    struct token token = {encoded_len, last + 1, {}};
    for (size_t i = last; i; i--, code_point >>= 6)
        token.decoded[i] = (uint8_t)(0x80 | (code_point & 0x3F));
    token.decoded[0] = (uint8_t)(prefixes[last] | code_point);
    return token;
}

/* `cursor` is at a backslash, which is not the last byte. */
static struct token read_json_escape(const char *cursor, const char *end)
{
    static const char letters[] = "\"\\/bfnrt", values[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, cursor[1], sizeof letters - 1);
    if (letter)
        return (struct token){2, 1, {(uint8_t)values[letter - letters]}};
    int unit = json_parse_escaped_unit(cursor, end);
    if (unit < 0)
        return (struct token){1, 1, {'\\'}};
    if (!json_is_surrogate_pair(cursor, end))
        return create_utf8_token(UNICODE_ESCAPE_BYTES, (uint32_t)unit);
    int low_unit = json_parse_escaped_unit(cursor + UNICODE_ESCAPE_BYTES, end);
    return create_utf8_token((size_t)2 * UNICODE_ESCAPE_BYTES,
                             (uint32_t)(0x10000 + ((unit & 0x3FF) << 10) + (low_unit & 0x3FF)));
}

static struct token read_token(struct span text, size_t offset, enum escape_format format)
{
    const char *cursor = text.data + offset, *end = text.data + text.len;
    uint8_t byte;
    if (format == ESCAPE_JSON && *cursor == '\\' && end - cursor >= 2)
        return read_json_escape(cursor, end);
    if (format == ESCAPE_PERCENT && *cursor == '%' && end - cursor >= 3 &&
        sodium_hex2bin(&byte, 1, cursor + 1, 2, nullptr, nullptr, nullptr) == 0)
        return (struct token){3, 1, {byte}};
    return (struct token){1, 1, {(uint8_t)*cursor}};
}

static struct span decode_text(struct arena *arena, struct span text, enum escape_format format)
{
    char *decoded = arena_alloc_uninitialized(arena, text.len + 1);
    size_t len = 0;
    for (size_t offset = 0; offset < text.len;) {
        struct token token = read_token(text, offset, format);
        for (size_t i = 0; i < token.decoded_len; i++)
            decoded[len++] = (char)(token.decoded[i] == '+' ? ' ' : token.decoded[i]);
        offset += token.encoded_len;
    }
    return (struct span){decoded, len};
}

static struct match_offsets find_literal(struct arena *arena, struct span text, struct span pattern)
{
    struct match_offsets offsets = {};
    size_t offset = 0;
    for (const char *match;
         (match = memmem(text.data + offset, text.len - offset, pattern.data, pattern.len));) {
        offset = (size_t)(match - text.data) + pattern.len;
        ARENA_PUSH(arena, offsets.items, offsets.count) = offset - pattern.len;
        ARENA_PUSH(arena, offsets.items, offsets.count) = offset;
    }
    return offsets;
}

/* Converts `offsets` from the decoded form of `text` to `text`. */
static void convert_offsets(struct match_offsets offsets, struct span text,
                            enum escape_format format)
{
    size_t encoded_offset = 0, decoded_offset = 0;
    for (size_t i = 0; i < offsets.count; i++) {
        while (decoded_offset < offsets.items[i]) {
            struct token token = read_token(text, encoded_offset, format);
            encoded_offset += token.encoded_len;
            decoded_offset += token.decoded_len;
        }
        offsets.items[i] = encoded_offset;
    }
}

struct match_offsets escaped_search_find_all(struct arena *arena, struct span text,
                                             struct span pattern, const enum escape_format *formats)
{
    if (*formats == ESCAPE_NONE)
        return find_literal(arena, text, decode_text(arena, pattern, ESCAPE_NONE));
    struct match_offsets offsets =
        escaped_search_find_all(arena, decode_text(arena, text, *formats), pattern, formats + 1);
    convert_offsets(offsets, text, *formats);
    return offsets;
}

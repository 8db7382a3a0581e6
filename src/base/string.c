#include "base/string.h"
#include <ctype.h>
#include <stdckdint.h>
#include <utf8proc.h>

size_t utf8_decode(uint32_t *code_point, const char *cursor, const char *end)
{
    utf8proc_int32_t value;
    utf8proc_ssize_t len = utf8proc_iterate((const utf8proc_uint8_t *)cursor, end - cursor, &value);
    if (len <= 0)
        return 0;
    *code_point = (uint32_t)value;
    return (size_t)len;
}

bool utf8_is_valid(struct span text)
{
    uint32_t code_point;
    for (size_t offset = 0, len; offset < text.len; offset += len) {
        len = text.data[offset] & 0x80
                  ? utf8_decode(&code_point, text.data + offset, text.data + text.len)
                  : 1;
        if (!len)
            return false;
    }
    return true;
}

struct span string_strip_bom(struct span text)
{
    return span_starts_with(text, "\xEF\xBB\xBF") ? span_skip(text, 3) : text;
}

static size_t get_space_length(const char *cursor, const char *end)
{
    uint32_t c = 0;
    size_t len = utf8_decode(&c, cursor, end);
    bool is_space = c == ' ' || (c >= '\t' && c <= '\r') || c == 0xA0 || c == 0x1680 ||
                    (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F ||
                    c == 0x205F || c == 0x3000 || c == 0xFEFF;
    return is_space ? len : 0;
}

struct span string_trim(struct span text)
{
    for (size_t len; text.len && (len = get_space_length(text.data, text.data + text.len));)
        text = span_skip(text, len);
    while (text.len) {
        size_t last_offset = string_truncate(text, text.len - 1).len;
        if (get_space_length(text.data + last_offset, text.data + text.len) !=
            text.len - last_offset)
            break;
        text.len = last_offset;
    }
    return text;
}

struct span string_truncate(struct span text, size_t max_bytes)
{
    if (text.len <= max_bytes)
        return text;
    while (max_bytes && (text.data[max_bytes] & 0xC0) == 0x80)
        max_bytes--;
    return (struct span){text.data, max_bytes};
}

bool string_split(struct span *part, struct span *remainder, char separator)
{
    if (!remainder->data)
        return false;
    const char *found = memchr(remainder->data, separator, remainder->len);
    *part = found ? span_from_range(remainder->data, found) : *remainder;
    *remainder = found ? span_skip(*remainder, part->len + 1) : (struct span){};
    return true;
}

char *string_replace_byte(struct arena *arena, struct span text, char from, char to)
{
    char *copy = arena_copy(arena, text);
    for (char *cursor = copy; (cursor = strchr(cursor, from));)
        *cursor++ = to;
    return copy;
}

bool string_matches_hex_layout(const char *text, const char *layout)
{
    for (; *layout; layout++, text++)
        if (*layout == 'x' ? !isxdigit((unsigned char)*text) : *text != *layout)
            return false;
    return !*text;
}

bool string_list_contains(const char *list, const char *name)
{
    for (struct span item, remainder = span_from_string(list);
         string_split(&item, &remainder, ',');)
        if (span_equals_string(item, name))
            return true;
    return false;
}

bool string_to_unsigned(uint64_t *out, struct span digits)
{
    uint64_t value = 0;
    for (size_t i = 0; i < digits.len; i++) {
        unsigned digit = (unsigned)digits.data[i] - '0';
        if (digit > 9 || ckd_mul(&value, value, 10) || ckd_add(&value, value, digit))
            return false;
    }
    *out = value;
    return digits.len > 0;
}

bool string_is_unsafe_code_point(uint32_t code_point)
{
    const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)code_point);
    switch (property->category) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_CN:
    case UTF8PROC_CATEGORY_CO:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
        return true;
    default:
        return property->ignorable;
    }
}

void string_append_escaped(struct buffer *out, struct span text)
{
    while (text.len) {
        uint32_t code_point;
        size_t len = utf8_decode(&code_point, text.data, text.data + text.len);
        if (!len)
            buffer_append_format(out, "\\x%02x", (unsigned char)*text.data);
        else if (string_is_unsafe_code_point(code_point))
            buffer_append_format(out, "\\u%04x", code_point);
        else
            buffer_append(out, (struct span){text.data, len});
        text = span_skip(text, len ? len : 1);
    }
}

const char *string_format_excerpt(struct arena *arena, struct span text, size_t max_bytes)
{
    struct buffer out = {.arena = arena};
    string_append_escaped(&out, string_truncate(text, max_bytes));
    if (text.len > max_bytes)
        buffer_append_string(&out, "…");
    return buffer_to_span(&out).data;
}

#include "json/scan.h"
#include "base/string.h"

/* cJSON cannot read a longer number. */
enum { MAX_CJSON_NUMBER_BYTES = 60 };

/* Each scan_ function takes the position of its token and returns the one after it, or nullptr. */
static const char *set_scan_error(struct json_scan *scan, const char *cursor, const char *message)
{
    scan->cursor = cursor;
    scan->error_message = cursor == scan->end ? "unexpected end of input" : message;
    return nullptr;
}

static inline char peek_byte(const struct json_scan *scan, const char *cursor)
{
    return cursor < scan->end ? *cursor : '\0';
}

static inline const char *skip_space(const struct json_scan *scan, const char *cursor)
{
    while (cursor < scan->end && (unsigned char)*cursor <= ' ' &&
           (*cursor == ' ' || *cursor == '\n' || *cursor == '\r' || *cursor == '\t'))
        cursor++;
    return cursor;
}

static inline const char *skip_plain(const char *cursor, const char *end)
{
    for (size_t plain_bytes = JSON_BLOCK_BYTES; plain_bytes == JSON_BLOCK_BYTES;
         cursor += plain_bytes)
        plain_bytes = json_count_plain_bytes(cursor, end);
    return cursor;
}

const char *json_skip_plain(const char *cursor, const char *end)
{
    return skip_plain(cursor, end);
}

int json_parse_escaped_unit(const char *cursor, const char *end)
{
    if (end - cursor < 6 || cursor[0] != '\\' || cursor[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        int letter = cursor[i] | 0x20;
        if (cursor[i] >= '0' && cursor[i] <= '9')
            unit = unit * 16 + cursor[i] - '0';
        else if (letter >= 'a' && letter <= 'f')
            unit = unit * 16 + letter - 'a' + 10;
        else
            return -1;
    }
    return unit;
}

bool json_is_surrogate_pair(const char *cursor, const char *end)
{
    return (json_parse_escaped_unit(cursor, end) & ~0x3FF) == 0xD800 &&
           (json_parse_escaped_unit(cursor + 6, end) & ~0x3FF) == 0xDC00;
}

static const char *scan_escape(struct json_scan *scan, const char *cursor)
{
    char kind = peek_byte(scan, cursor + 1);
    if (kind && strchr("\"\\/bfnrt", kind))
        return cursor + 2;
    int unit = json_parse_escaped_unit(cursor, scan->end);
    if (unit < 0)
        return set_scan_error(scan, cursor, "invalid escape in a string");
    if (json_is_surrogate_pair(cursor, scan->end))
        return cursor + 12;
    scan->has_nul |= unit == 0;
    scan->has_lone_surrogate |= unit >= 0xD800 && unit <= 0xDFFF;
    return cursor + 6;
}

static const char *scan_string_remainder(struct json_scan *scan, const char *cursor)
{
    for (uint32_t code_point; cursor; cursor = cursor ? skip_plain(cursor, scan->end) : nullptr) {
        char byte = peek_byte(scan, cursor);
        if (byte == '"')
            return cursor + 1;
        if (byte == '\\') {
            cursor = scan_escape(scan, cursor);
        } else if (byte & 0x80) {
            size_t len = utf8_decode(&code_point, cursor, scan->end);
            cursor = len ? cursor + len : set_scan_error(scan, cursor, "a string is not UTF-8");
        } else {
            return set_scan_error(scan, cursor, "unescaped control character in a string");
        }
    }
    return nullptr;
}

static inline const char *scan_string(struct json_scan *scan, const char *cursor)
{
    cursor = skip_plain(cursor + 1, scan->end);
    return peek_byte(scan, cursor) == '"' ? cursor + 1 : scan_string_remainder(scan, cursor);
}

static const char *scan_digits(struct json_scan *scan, const char *cursor)
{
    const char *start = cursor;
    while (cursor < scan->end && *cursor >= '0' && *cursor <= '9')
        cursor++;
    return cursor > start ? cursor : set_scan_error(scan, cursor, "a number is malformed");
}

static const char *scan_number(struct json_scan *scan, const char *start)
{
    const char *digits = start + (*start == '-');
    const char *cursor = scan_digits(scan, digits);
    if (cursor && *digits == '0' && cursor > digits + 1)
        return set_scan_error(scan, digits, "a number has a leading zero");
    if (cursor && peek_byte(scan, cursor) == '.')
        cursor = scan_digits(scan, cursor + 1);
    if (cursor && (peek_byte(scan, cursor) | 0x20) == 'e') {
        char sign = peek_byte(scan, cursor + 1);
        cursor = scan_digits(scan, cursor + 1 + (sign == '+' || sign == '-'));
    }
    scan->has_long_number |= cursor && cursor - start > MAX_CJSON_NUMBER_BYTES;
    return cursor;
}

static inline const char *scan_literal(struct json_scan *scan, const char *cursor,
                                       const char *literal)
{
    return span_starts_with(span_from_range(cursor, scan->end), literal)
               ? cursor + strlen(literal)
               : set_scan_error(scan, cursor, "expected a value");
}

/* Reads `"key" :` and the space after it. */
static inline const char *scan_key(struct json_scan *scan, const char *cursor, struct span *key)
{
    if (peek_byte(scan, cursor) != '"')
        return set_scan_error(scan, cursor, "expected a name in double quotes");
    const char *token_end = scan_string(scan, cursor);
    if (!token_end)
        return nullptr;
    if (key)
        *key = span_from_range(cursor + 1, token_end - 1);
    token_end = skip_space(scan, token_end);
    return peek_byte(scan, token_end) == ':' ? skip_space(scan, token_end + 1)
                                             : set_scan_error(scan, token_end, "expected a colon");
}

/* Reads the comma after an item, and the space around it. */
static inline const char *scan_comma(struct json_scan *scan, const char *cursor, char closer)
{
    if (peek_byte(scan, cursor) == ',')
        return skip_space(scan, cursor + 1);
    return set_scan_error(scan, cursor,
                          closer == '}' ? "expected a comma or }" : "expected a comma or ]");
}

static const char *scan_container(struct json_scan *scan, const char *cursor, unsigned depth);

static inline const char *scan_value(struct json_scan *scan, const char *cursor, unsigned depth)
{
    char first = peek_byte(scan, cursor);
    scan->value_count++;
    if (first == '"')
        return scan_string(scan, cursor);
    if (first == '{' || first == '[')
        return scan_container(scan, cursor, depth + 1);
    if (first == '-' || (first >= '0' && first <= '9'))
        return scan_number(scan, cursor);
    if (first == 'n')
        return scan_literal(scan, cursor, "null");
    return first == 't' ? scan_literal(scan, cursor, "true") : scan_literal(scan, cursor, "false");
}

static const char *scan_container(struct json_scan *scan, const char *cursor, unsigned depth)
{
    if (depth > scan->max_depth) {
        scan->too_deep = true;
        return set_scan_error(scan, cursor, "it is nested too deeply");
    }
    char closer = *cursor == '{' ? '}' : ']';
    cursor = skip_space(scan, cursor + 1);
    if (peek_byte(scan, cursor) == closer)
        return cursor + 1;
    do {
        if (closer == '}' && !(cursor = scan_key(scan, cursor, nullptr)))
            return nullptr;
        if (!(cursor = scan_value(scan, cursor, depth)))
            return nullptr;
        cursor = skip_space(scan, cursor);
        if (peek_byte(scan, cursor) == closer)
            return cursor + 1;
    } while ((cursor = scan_comma(scan, cursor, closer)));
    return nullptr;
}

static const char *begin_scan(struct json_scan *scan, struct span text, unsigned max_depth)
{
    if (!text.data)
        text = SPAN("");
    *scan =
        (struct json_scan){.start = text.data, .end = text.data + text.len, .max_depth = max_depth};
    return skip_space(scan, string_strip_bom(text).data);
}

static void finish_scan(struct json_scan *scan, const char *cursor)
{
    scan->closer = '\0';
    if (cursor && (cursor = skip_space(scan, cursor)) != scan->end)
        set_scan_error(scan, cursor, "unexpected text after the value");
}

bool json_scan(struct json_scan *scan, struct span text, unsigned max_depth)
{
    finish_scan(scan, scan_value(scan, begin_scan(scan, text, max_depth), 0));
    return !scan->error_message;
}

bool json_enter(struct json_scan *scan, struct span text, char opener)
{
    const char *cursor = begin_scan(scan, text, JSON_MAX_DEPTH);
    if (peek_byte(scan, cursor) != opener)
        return set_scan_error(scan, cursor,
                              opener == '{' ? "expected an object" : "expected an array");
    scan->closer = opener == '{' ? '}' : ']';
    scan->cursor = cursor + 1;
    return true;
}

bool json_next_key(struct json_scan *scan, struct span *key)
{
    if (scan->error_message || !scan->closer)
        return false;
    const char *cursor = skip_space(scan, scan->cursor);
    if (peek_byte(scan, cursor) == scan->closer) {
        scan->cursor = cursor + 1;
        finish_scan(scan, scan->is_nested ? nullptr : scan->cursor);
        return false;
    }
    if (scan->value_count)
        cursor = scan_comma(scan, cursor, scan->closer);
    if (cursor && scan->closer == '}')
        cursor = scan_key(scan, cursor, key);
    if (cursor)
        scan->cursor = cursor;
    return cursor != nullptr;
}

bool json_skip_value(struct json_scan *scan, struct span *value)
{
    const char *end = scan_value(scan, scan->cursor, 1);
    if (!end)
        return false;
    *value = span_from_range(scan->cursor, end);
    scan->cursor = end;
    return true;
}

bool json_next(struct json_scan *scan, struct span *key, struct span *value)
{
    return json_next_key(scan, key) && json_skip_value(scan, value);
}

bool json_enter_value(struct json_scan *child, const struct json_scan *scan)
{
    char opener = peek_byte(scan, scan->cursor);
    if ((opener != '{' && opener != '[') || scan->max_depth < 2)
        return false;
    *child = (struct json_scan){.start = scan->start,
                                .cursor = scan->cursor + 1,
                                .end = scan->end,
                                .max_depth = scan->max_depth - 1,
                                .closer = opener == '{' ? '}' : ']',
                                .is_nested = true};
    return true;
}

bool json_leave_value(struct json_scan *scan, const struct json_scan *child, struct span *value)
{
    *value = span_from_range(scan->cursor, child->cursor);
    scan->cursor = child->cursor;
    scan->error_message = child->error_message;
    scan->value_count++;
    return !scan->error_message;
}

struct span json_find_member(struct span object, const char *name)
{
    struct json_scan scan;
    struct span key = {}, value;
    json_enter(&scan, object, '{');
    while (json_next(&scan, &key, &value))
        if (span_equals_string(key, name))
            return value;
    return (struct span){};
}

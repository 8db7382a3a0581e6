/* UTF-8 strings: validation, truncation, and escaping of untrusted input for display. */
#pragma once
#include "base/buffer.h"
#include <ctype.h>

/* Decodes the character at `cursor` into `*code_point`, and returns its length in bytes. Returns 0,
 * and leaves `*code_point` unchanged, if it is malformed or extends past `end`. */
size_t utf8_decode(uint32_t *code_point, const char *cursor, const char *end);
bool utf8_is_valid(struct span text);

struct span string_strip_bom(struct span text);
/* Returns `text` without the white space that JavaScript's trim() removes. */
struct span string_trim(struct span text);
/* Returns the longest prefix of `text` within `max_bytes` that ends on a character boundary. */
struct span string_truncate(struct span text, size_t max_bytes);
/* Moves the bytes of `remainder` before `separator` to `part`. Returns false after the last part.
 */
bool string_split(struct span *part, struct span *remainder, char separator);
/* Returns a copy of `text` with each byte `from` replaced by `to`. */
char *string_replace_byte(struct arena *arena, struct span text, char from, char to);
/* Returns whether `text` equals `layout` with each `x` replaced by a hex digit, in either case. */
bool string_matches_hex_layout(const char *text, const char *layout);
#define UUID_LAYOUT "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
/* Returns whether `name` is an item of the comma-separated `list`, which may be nullptr. */
bool string_list_contains(const char *list, const char *name);
/* Returns whether `byte` is a letter, a digit or `_`, as in a Lua identifier. */
static inline bool string_is_identifier_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}
/* Parses decimal `digits`. Returns false if they are empty, invalid or above UINT64_MAX. */
[[nodiscard]] bool string_to_unsigned(uint64_t *out, struct span digits);

/* Whether `code_point` is invisible, or can move a terminal's cursor or reorder text: a control,
 * format, private-use, unassigned or default-ignorable character, or a line or paragraph separator.
 */
bool string_is_unsafe_code_point(uint32_t code_point);
/* Appends `text` with each unsafe code point as \uXXXX, and each malformed byte as \xXX. */
void string_append_escaped(struct buffer *out, struct span text);
/* Returns `text` truncated to `max_bytes` with an ellipsis, and escaped by string_append_escaped.
 * Use it to quote input in a message. */
const char *string_format_excerpt(struct arena *arena, struct span text, size_t max_bytes);

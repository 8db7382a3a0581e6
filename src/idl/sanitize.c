#include "idl/sanitize.h"
#include "base/string.h"
#include "json/json.h"

const char *sanitize_text(struct arena *arena, const char *text, size_t max_bytes)
{
    return text ? string_format_excerpt(arena, json_get_bytes(arena, text), max_bytes) : nullptr;
}

const char *sanitize_name(struct arena *arena, const char *name)
{
    return sanitize_text(arena, name, SANITIZED_NAME_BYTES);
}

const char *sanitize_line(struct arena *arena, const char *text, size_t max_bytes)
{
    if (!text)
        return nullptr;
    struct buffer out = {.arena = arena};
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t code_point = 0;
        size_t len = utf8_decode(&code_point, text, end);
        struct span character = {text, len && !string_is_unsafe_code_point(code_point) ? len : 0};
        if (len && (code_point == '\n' || code_point == '\t'))
            character = SPAN(" ");
        if (out.len + character.len > max_bytes) {
            buffer_append_string(&out, "…");
            break;
        }
        buffer_append(&out, character);
        text += len ? len : 1;
    }
    return buffer_to_span(&out).data;
}

const char *sanitize_identifier(struct arena *arena, const char *name)
{
    if (!name)
        return nullptr;
    char *identifier = arena_copy(arena, (struct span){name, strnlen(name, SANITIZED_NAME_BYTES)});
    for (char *cursor = identifier; *cursor; cursor++)
        if (!string_is_identifier_byte(*cursor) && !strchr(".-", *cursor))
            *cursor = '?';
    return identifier;
}

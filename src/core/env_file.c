#include "core/env_file.h"
#include "base/string.h"

#define QUOTES "\"'`"

static const char *normalize_line_endings(struct arena *arena, struct span text)
{
    char *copy = arena_copy(arena, text), *out = copy;
    for (const char *cursor = copy; *cursor; cursor++)
        if (*cursor != '\r' || cursor[1] != '\n')
            *out++ = *cursor == '\r' ? '\n' : *cursor;
    *out = '\0';
    return copy;
}

static struct span trim_line(const char *start)
{
    return string_trim(span_from_range(start, strchrnul(start, '\n')));
}

/* Returns the last quote that only a comment follows, up to the first unescaped one, or nullptr. */
static const char *find_closing_quote(const char *opening)
{
    const char *closing = nullptr;
    for (const char *cursor = opening; (cursor = strchr(cursor + 1, *opening));) {
        char next = cursor[1 + strspn(cursor + 1, " \t")];
        if (next == '#' || next == '\n' || !next)
            closing = cursor;
        if (cursor[-1] != '\\')
            break;
    }
    return closing;
}

static const char *unquote(struct arena *arena, struct span value)
{
    char quote = value.len ? *value.data : ' ';
    if (value.len >= 2 && strchr(QUOTES, quote) && value.data[value.len - 1] == quote)
        value = (struct span){value.data + 1, value.len - 2};
    char *copy = arena_copy(arena, value), *out = copy;
    for (const char *cursor = copy; *cursor; cursor++) {
        bool is_escape = quote == '"' && *cursor == '\\' && (cursor[1] == 'n' || cursor[1] == 'r');
        *out++ = !is_escape ? *cursor : *++cursor == 'n' ? '\n' : '\r';
    }
    *out = '\0';
    return copy;
}

/* Returns where the value starts, or nullptr if `start` is not at `NAME=` or `NAME: `. */
static const char *parse_name(struct span *name, const char *start)
{
    const char *end = start;
    while (string_is_identifier_byte(*end) || *end == '.' || *end == '-')
        end++;
    *name = span_from_range(start, end);
    const char *next = trim_line(end).data;
    if (name->len && *next == '=')
        return next + 1;
    return name->len && *end == ':' && isblank((unsigned char)end[1]) ? end + 1 : nullptr;
}

/* Returns a position in the entry's last line. */
static const char *parse_entry(struct env_entry *entry, struct arena *arena, struct span line)
{
    struct span name;
    const char *start = parse_name(&name, line.data);
    if (!start && span_equals_string(name, "export"))
        start = parse_name(&name, trim_line(name.data + name.len).data);
    if (!start) {
        entry->value = arena_copy(arena, line);
        return line.data;
    }
    struct span remainder = trim_line(start);
    const char *closing = remainder.len && strchr(QUOTES, *remainder.data)
                              ? find_closing_quote(remainder.data)
                              : nullptr;
    const char *end = closing ? closing + 1 : start + strcspn(start, "#\n");
    entry->name = arena_copy(arena, name);
    entry->value = unquote(arena, string_trim(span_from_range(start, end)));
    entry->ends_at_hash = !closing && *end == '#' && !isblank((unsigned char)end[-1]);
    return end;
}

size_t env_file_parse(struct env_entry **entries, struct arena *arena, struct span text)
{
    size_t count = 0;
    *entries = nullptr;
    const char *cursor = normalize_line_endings(arena, text);
    for (int line_number = 1; *cursor;) {
        struct span line = trim_line(cursor);
        struct env_entry entry = {.line_number = line_number};
        const char *end = cursor;
        if (line.len && *line.data != '#') {
            end = parse_entry(&entry, arena, line);
            ARENA_PUSH(arena, *entries, count) = entry;
        }
        for (end = strchrnul(end, '\n'); *cursor && cursor <= end; cursor++)
            line_number += *cursor == '\n';
    }
    return count;
}

#include "sandbox/require_scan.h"
#include "base/string.h"

/* Returns the end of the [==[ ... ]==] at `cursor`, or nullptr if none starts there. */
static const char *skip_long_bracket(const char *cursor)
{
    size_t level = *cursor == '[' ? strspn(cursor + 1, "=") : 0;
    if (*cursor != '[' || cursor[level + 1] != '[')
        return nullptr;
    while ((cursor = strchr(cursor + 1, ']')))
        if (strspn(cursor + 1, "=") == level && cursor[level + 1] == ']')
            return cursor + level + 2;
    return nullptr;
}

/* Returns the end of the comment, string or identifier at `cursor`, or else `cursor + 1`. */
static const char *skip_token(const char *cursor)
{
    bool is_comment = cursor[0] == '-' && cursor[1] == '-';
    const char *end = skip_long_bracket(is_comment ? cursor + 2 : cursor);
    if (end)
        return end;
    if (is_comment)
        return cursor + strcspn(cursor, "\r\n");
    end = cursor + 1;
    if (*cursor == '"' || *cursor == '\'') {
        while (*end && *end != *cursor)
            end += *end == '\\' && end[1] ? 2 : 1;
        return end + (*end != '\0');
    }
    while (string_is_identifier_byte(*cursor) && string_is_identifier_byte(*end))
        end++;
    return end;
}

static const char *skip_space(const char *cursor)
{
    return cursor + strspn(cursor, " \t\r\n");
}

/* The name in `"name"` or `("name")`. `data` is nullptr for any other argument. */
static struct span parse_literal_argument(const char *cursor)
{
    cursor = skip_space(cursor);
    bool has_parentheses = *cursor == '(';
    cursor = skip_space(cursor + has_parentheses);
    if (*cursor != '"' && *cursor != '\'')
        return (struct span){};
    const char *end = skip_token(cursor);
    if (memchr(cursor, '\\', (size_t)(end - cursor)) ||
        (has_parentheses && *skip_space(end) != ')'))
        return (struct span){};
    return span_from_range(cursor + 1, end - 1);
}

void require_scan_find_dependencies(struct chunk *chunk, struct arena *arena, const char *text)
{
    int line = 1;
    const char *counted = text;
    for (const char *cursor = text, *end; *cursor; cursor = end) {
        end = skip_token(cursor);
        if (*cursor != 'r' || !span_equals_string(span_from_range(cursor, end), "require"))
            continue;
        if (span_ends_with(span_from_range(text, cursor), "approval."))
            continue; /* a function of the approval module, which loads nothing */
        for (; counted < cursor; counted++)
            line += *counted == '\n';
        bool is_field = cursor > text && (cursor[-1] == '.' || cursor[-1] == ':');
        struct span name = is_field ? (struct span){} : parse_literal_argument(end);
        if (name.data)
            ARENA_PUSH(arena, chunk->dependencies, chunk->dependency_count) =
                (struct dependency){arena_copy(arena, name), line};
        else
            chunk->has_dynamic_require = true;
    }
}

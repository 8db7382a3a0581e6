#include "tool/loader/field_line.h"
#include "base/string.h"

int field_line_find(struct span source, const char *field)
{
    int best_line_number = 0;
    size_t min_indent = SIZE_MAX;
    struct span line, key = span_from_string(field);
    for (int line_number = 1; key.len && string_split(&line, &source, '\n'); line_number++) {
        const char *cursor = memmem(line.data, line.len, key.data, key.len);
        if (!cursor || (cursor > line.data && string_is_identifier_byte(cursor[-1])))
            continue;
        size_t indent = strspn(line.data, " \t");
        cursor += key.len;
        if (cursor[strspn(cursor, " ")] == '=' && indent <= min_indent) {
            min_indent = indent;
            best_line_number = line_number;
        }
    }
    return best_line_number;
}

#include "mcp/tool_names.h"
#include "base/string.h"

static bool is_name_byte(char byte)
{
    return string_is_identifier_byte(byte) || byte == '-' || byte == '.';
}

/* Rewrites the word at `start`, in place, as both names have one length. Returns its end. */
static char *rewrite_word(char *start, const struct snapshot *snapshot)
{
    char *end = start;
    while (is_name_byte(*end))
        end++;
    size_t length = (size_t)(end - start);
    while (length && start[length - 1] == '.')
        length--;
    if (!memchr(start, '.', length))
        return end;
    char next_byte = start[length];
    start[length] = '\0';
    const struct tool *tool = snapshot_find(snapshot, start);
    start[length] = next_byte;
    if (tool)
        memcpy(start, tool->mcp_name, length);
    return end;
}

void mcp_rewrite_tool_names(struct buffer *out, size_t start, const struct snapshot *snapshot)
{
    const struct span key = SPAN("\"description\":\"");
    char *cursor = out->data + start, *end = out->data + out->len;
    while ((cursor = memmem(cursor, (size_t)(end - cursor), key.data, key.len))) {
        for (cursor += key.len; *cursor != '"';) {
            if (is_name_byte(*cursor))
                cursor = rewrite_word(cursor, snapshot);
            else
                cursor += *cursor == '\\' ? 2 : 1;
        }
    }
}

#include "mcp/line_reader.h"
#include "base/string.h"
#include <errno.h>
#include <unistd.h>

static bool fill_buffer(struct line_reader *reader)
{
    ssize_t byte_count;
    while ((byte_count = read(reader->descriptor, reader->block, sizeof reader->block)) < 0 &&
           errno == EINTR)
        continue;
    reader->unread = (struct span){reader->block, byte_count > 0 ? (size_t)byte_count : 0};
    return byte_count > 0;
}

enum line_status line_read(struct buffer *line, struct line_reader *reader)
{
    size_t len = 0;
    for (struct span part; reader->unread.len || fill_buffer(reader);) {
        string_split(&part, &reader->unread, '\n');
        if ((len += part.len) <= reader->max)
            buffer_append(line, part);
        if (reader->unread.data)
            return len <= reader->max ? LINE_READ : LINE_TOO_LONG;
    }
    return !len ? LINE_END_OF_INPUT : len <= reader->max ? LINE_READ : LINE_TOO_LONG;
}

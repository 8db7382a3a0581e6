/* Reads a descriptor line by line, never holding more than one line's limit. */
#pragma once
#include "base/buffer.h"

struct line_reader {
    int descriptor;
    size_t max;
    struct span unread;
    char block[64 << 10];
};

enum line_status { LINE_READ, LINE_TOO_LONG, LINE_END_OF_INPUT };

/* Appends the next line to `line`, without its terminator. Skips a line longer than `reader->max`.
 */
enum line_status line_read(struct buffer *line, struct line_reader *reader);

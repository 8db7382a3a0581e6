/* Little-endian integers of up to 256 bits, to and from decimal text. */
#pragma once
#include "base/buffer.h"

enum { INTEGER_MAX_BYTES = 32 };

void integer_append_decimal(struct buffer *out, struct span bytes, bool is_signed);
/* Appends `text` as `size` bytes. Returns false unless it is a decimal integer within range. */
[[nodiscard]] bool integer_append_bytes(struct buffer *out, struct span text, size_t size,
                                        bool is_signed);
/* Formats the range of an integer of `size` bytes, as "0 to 255". */
const char *integer_format_range(struct arena *arena, size_t size, bool is_signed);

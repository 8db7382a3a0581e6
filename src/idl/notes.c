#include "idl/notes.h"
#include "json/write.h"

void notes_write_size_mismatch(struct buffer *out, size_t extra_byte_count, bool is_partial)
{
    if (extra_byte_count) {
        json_write_name(out, "extraBytes");
        buffer_append_unsigned(out, extra_byte_count);
    }
    if (extra_byte_count || is_partial)
        json_write_string_member(out, "note", is_partial ? NOTE_ABSENT_FIELDS : NOTE_EXTRA_BYTES);
}

void notes_write_assumed_discriminator(struct buffer *out)
{
    json_write_raw_member(out, "discriminatorAssumed", SPAN("true"));
    json_write_string_member(out, "note", NOTE_ASSUMED_DISCRIMINATOR);
}

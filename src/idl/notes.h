/* What a result states when its IDL may not match the program. */
#pragma once
#include "base/buffer.h"

#define NOTE_EXTRA_BYTES                                                                           \
    "extraBytes counts bytes left unread after the IDL's last field. They may be unused "          \
    "capacity; if the IDL omits padding or is out of date, the decoded values may be wrong."

#define NOTE_ABSENT_FIELDS                                                                         \
    "The data ends before the IDL's last field. absentFields lists the fields that it lacks, "     \
    "which a later version of the program may have added; their values are unknown."

#define NOTE_ASSUMED_DISCRIMINATOR                                                                 \
    "The IDL lists no discriminator, so Anchor's 8-byte discriminator is assumed. It is wrong "    \
    "if the program was not built with Anchor."

/* Each appends members to the open JSON object in `out`. */

/* Writes `extraBytes` unless it is 0, and a `note` on that or on absent fields. */
void notes_write_size_mismatch(struct buffer *out, size_t extra_byte_count, bool is_partial);
/* Writes `discriminatorAssumed` and `note`. */
void notes_write_assumed_discriminator(struct buffer *out);

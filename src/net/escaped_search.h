/* Finds text that an encoder has escaped, whichever characters and letter case that encoder chose.
 */
#pragma once
#include "base/arena.h"

enum escape_format { ESCAPE_NONE, ESCAPE_JSON, ESCAPE_PERCENT };

/* For each match in order, the offset of its start and the offset of its end. */
struct match_offsets {
    size_t *items;
    size_t count;
};

/* Returns the parts of `text` that equal the non-empty `pattern` once each of `formats` is decoded
 * in order. `formats` has at least one, then ESCAPE_NONE. A `+` and a space are equal. Takes linear
 * time. */
struct match_offsets escaped_search_find_all(struct arena *arena, struct span text,
                                             struct span pattern,
                                             const enum escape_format *formats);

/* Truncates a large JSON result without changing any value that remains. */
#pragma once
#include "base/arena.h"

struct truncation_hints {
    const char *general;
    const char *one_list; /* if set, used when only the end of one list is missing */
};

/* Returns `object`, which is valid JSON, with lists truncated to their first complete items and
 * other large members omitted, so that it has at most `max` bytes unless this note alone has more:
 *
 *     "_truncated": {"leftOut": [{"path": "data", "shown": 31, "total": 500}], "hint": hint}
 *
 * Pagination members, such as `nextCursor`, are omitted too: they point past the missing items. */
struct span truncate_json(struct arena *arena, struct span object, size_t max,
                          struct truncation_hints hints);

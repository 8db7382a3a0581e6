/* Recognizes the members by which a result indicates where its next page starts. */
#pragma once
#include "base/span.h"

/* True for `nextCursor`, `next_offset`, `pageInfo`, `hasMore` and the like, in any case convention.
 * `value` is the member's JSON text. */
bool is_pagination_member(struct span name, struct span value);

/* Finds the closest match for a misspelt name. Initialize with `{.query = name}`, add each valid
 * name, and read `best_match`, which stays nullptr if no candidate is close. */
#pragma once
#include "base/arena.h"

struct suggestion {
    const char *query, *best_match;
    size_t distance; /* the edit distance of `best_match` */
};

/* Stores `candidate`, without a copy, as `best_match` if it is the closest so far. */
void suggestion_add_candidate(struct suggestion *suggestion, const char *candidate);

/* Returns nullptr if `name` is in `names`, which ends with nullptr. Otherwise returns an error
 * message with the closest name and all valid ones. `noun` is what a name is, as "option". */
const char *suggestion_check_name(struct arena *arena, const char *noun, const char *name,
                                  const char *const *names);

/* Detects text that looks like a Latin word. Safe from any thread. */
#pragma once
#include "base/arena.h"

/* Returns a form of `text` that is equal to that of a Latin word if the two differ only in case,
 * accents, punctuation, invisible characters or look-alike characters. */
struct span confusable_compute_skeleton(struct arena *arena, struct span text);

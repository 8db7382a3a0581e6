/* The _lib modules among the scanned sources, and the files that depend on them. */
#pragma once
#include "tool/library_set.h"
#include "tool/loader/source.h"

/* Copies the modules of `sources` into a set with a reference count of 1. */
struct library_set *modules_build_library_set(const struct sources *sources);

/* Sets `changed` on each source that may require a changed module, directly or transitively.
 * Returns whether any module changed. */
bool modules_invalidate_dependents(struct sources *sources);

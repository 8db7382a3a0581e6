/* An immutable, reference-counted copy of the _lib modules of every tools directory. A tool retains
 * the set that it was loaded with. */
#pragma once
#include "sandbox/chunk.h"
#include <stdatomic.h>

struct library_set {
    atomic_uint ref_count;
    struct arena arena;
    size_t count;
    struct library libraries[]; /* one for each tools directory */
};

struct library_set *library_set_retain(struct library_set *library_set);
/* Accepts nullptr. */
void library_set_release(struct library_set *library_set);

#include "tool/library_set.h"
#include <stdlib.h>

struct library_set *library_set_retain(struct library_set *library_set)
{
    library_set->ref_count++;
    return library_set;
}

void library_set_release(struct library_set *library_set)
{
    if (!library_set || --library_set->ref_count > 0)
        return;
    arena_free(&library_set->arena);
    free(library_set);
}

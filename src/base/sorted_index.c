#include "base/sorted_index.h"
#include "base/interrupt.h"
#include <stdlib.h>

void sorted_index_add(struct sorted_index *index, struct arena *arena, const char *name,
                      const void *item)
{
    ARENA_PUSH(arena, index->entries, index->count) = (struct sorted_index_entry){name, item};
}

static int compare_entries(const void *a, const void *b)
{
    if (is_interrupted())
        return 0;
    return sorted_index_compare_names(((const struct sorted_index_entry *)a)->name,
                                      ((const struct sorted_index_entry *)b)->name);
}

void sorted_index_sort(struct sorted_index *index)
{
    if (index->count > 1)
        qsort(index->entries, index->count, sizeof *index->entries, compare_entries);
}

const struct sorted_index_entry *sorted_index_find_duplicate(const struct sorted_index *index)
{
    for (size_t i = 1; i < index->count; i++)
        if (compare_entries(&index->entries[i - 1], &index->entries[i]) == 0)
            return &index->entries[i - 1];
    return nullptr;
}

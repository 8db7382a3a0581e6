/* A name index, as a sorted array, so that no choice of names can degrade a lookup. Start from a
 * zeroed index, add each entry, sort once, then search. */
#pragma once
#include "base/arena.h"

struct sorted_index_entry {
    const char *name;
    const void *item;
};

struct sorted_index {
    struct sorted_index_entry *entries;
    size_t count;
};

void sorted_index_add(struct sorted_index *index, struct arena *arena, const char *name,
                      const void *item);
void sorted_index_sort(struct sorted_index *index);
/* Returns the first of two adjacent entries with the same name in the sorted `index`, or nullptr.
 */
const struct sorted_index_entry *sorted_index_find_duplicate(const struct sorted_index *index);

/* Compares like strcmp. Most names differ in their first byte, which avoids the call. */
static inline int sorted_index_compare_names(const char *a, const char *b)
{
    return *a != *b ? (unsigned char)*a - (unsigned char)*b : strcmp(a, b);
}

static inline const void *sorted_index_find(const struct sorted_index *index, const char *name)
{
    for (size_t low = 0, high = index->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = sorted_index_compare_names(name, index->entries[middle].name);
        if (order == 0)
            return index->entries[middle].item;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return nullptr;
}

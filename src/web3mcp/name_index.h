/* Indexes a config's parts by name, so that validation is not quadratic. */
#pragma once
#include "base/sorted_index.h"
#include "json/json.h"

struct name_entry {
    const char *name;
    const cJSON *node;
    size_t index;
    bool is_used;       /* set by the caller */
    const void *result; /* set by the caller */
};

struct name_index {
    struct name_entry *list; /* in the document's order */
    size_t count;
    struct sorted_index index;
};

/* Indexes an object's members, or an array of strings or of objects with a string `name`.
 * `container` may be nullptr. */
struct name_index name_index_create(struct arena *arena, const cJSON *container);
/* Each returns nullptr if no entry matches. */
struct name_entry *name_index_find(const struct name_index *names, const char *name);
const struct name_entry *name_index_find_duplicate(const struct name_index *names);
const struct name_entry *name_index_find_unused(const struct name_index *names);

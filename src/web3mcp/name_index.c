#include "web3mcp/name_index.h"

static const char *get_item_name(const cJSON *container, const cJSON *item)
{
    if (cJSON_IsObject(container))
        return item->string;
    return cJSON_IsString(item) ? item->valuestring : json_get_string(item, "name");
}

struct name_index name_index_create(struct arena *arena, const cJSON *container)
{
    size_t count = (size_t)cJSON_GetArraySize(container);
    struct name_index names = {.list = ARENA_NEW(arena, struct name_entry, count)};
    JSON_FOR_EACH (item, container) {
        struct name_entry *added = &names.list[names.count];
        *added = (struct name_entry){
            .name = get_item_name(container, item), .node = item, .index = names.count++};
        sorted_index_add(&names.index, arena, added->name, added);
    }
    sorted_index_sort(&names.index);
    return names;
}

struct name_entry *name_index_find(const struct name_index *names, const char *name)
{
    const struct name_entry *entry = sorted_index_find(&names->index, name);
    return entry ? &names->list[entry->index] : nullptr;
}

const struct name_entry *name_index_find_duplicate(const struct name_index *names)
{
    const struct sorted_index_entry *duplicate = sorted_index_find_duplicate(&names->index);
    return duplicate ? duplicate->item : nullptr;
}

const struct name_entry *name_index_find_unused(const struct name_index *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (!names->list[i].is_used)
            return &names->list[i];
    return nullptr;
}

#include "json/path.h"
#include "base/string.h"

enum { MAX_NAME_BYTES = 64 };

const char *json_path_prepend_member(struct arena *arena, struct span name, const char *suffix)
{
    return arena_format(arena, ".%s%s", string_format_excerpt(arena, name, MAX_NAME_BYTES), suffix);
}

const char *json_path_prepend_index(struct arena *arena, size_t index, const char *suffix)
{
    return arena_format(arena, "[%zu]%s", index, suffix);
}

const char *json_path_format(struct arena *arena, const char *root_name, const char *suffix)
{
    return arena_format(arena, "%s%s", root_name, suffix + (!*root_name && *suffix == '.'));
}

/* Returns nullptr if `node` is not inside `parent`. */
static const char *find_suffix(struct arena *arena, const cJSON *parent, const cJSON *node)
{
    if (parent == node)
        return "";
    size_t index = 0;
    JSON_FOR_EACH (child, parent) {
        const char *suffix = find_suffix(arena, child, node);
        if (suffix && cJSON_IsArray(parent))
            return json_path_prepend_index(arena, index, suffix);
        if (suffix)
            return json_path_prepend_member(arena, json_get_bytes(arena, child->string), suffix);
        index++;
    }
    return nullptr;
}

const char *json_path_find(struct arena *arena, const cJSON *root, const cJSON *node)
{
    const char *suffix = find_suffix(arena, root, node);
    return suffix ? json_path_format(arena, "", suffix) : "";
}

#include "tool/snapshot.h"
#include <stdlib.h>

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(struct tool *const *)left)->name, (*(struct tool *const *)right)->name);
}

static void index_by_name(struct snapshot *snapshot)
{
    size_t size = snapshot->count * sizeof *snapshot->tools;
    snapshot->tools =
        memcpy(arena_alloc_uninitialized(&snapshot->arena, size), snapshot->by_mcp_name, size);
    qsort(snapshot->tools, snapshot->count, sizeof *snapshot->tools, compare_names);
}

static int compare_mcp_names(const void *left, const void *right)
{
    int order =
        strcmp((*(struct tool *const *)left)->mcp_name, (*(struct tool *const *)right)->mcp_name);
    return order ? order : compare_names(left, right);
}

static bool has_file_report(const struct snapshot *snapshot, const char *name)
{
    for (size_t i = 0; snapshot->error_count && i < snapshot->file_count; i++)
        if (span_equals_string(span_from_string(snapshot->files[i].name), name))
            return true;
    return false;
}

static void add_registered(struct snapshot *snapshot, struct tool_list registered)
{
    struct tool **added = snapshot->by_mcp_name + snapshot->count;
    size_t count = 0;
    qsort(registered.tools, registered.count, sizeof *registered.tools, compare_mcp_names);
    for (size_t i = 0; i < registered.count; i++) {
        struct tool *tool = registered.tools[i];
        if (!snapshot_find(snapshot, tool->mcp_name) && !has_file_report(snapshot, tool->name) &&
            (!count || strcmp(added[count - 1]->mcp_name, tool->mcp_name) != 0))
            added[count++] = tool_retain(tool);
    }
    snapshot->count += count;
    qsort(snapshot->by_mcp_name, snapshot->count, sizeof *added, compare_mcp_names);
}

struct snapshot *snapshot_new(size_t capacity)
{
    struct snapshot *snapshot = alloc_or_abort(sizeof *snapshot);
    snapshot->ref_count = 1;
    snapshot->by_mcp_name = ARENA_NEW(&snapshot->arena, struct tool *, capacity);
    return snapshot;
}

void snapshot_add(struct snapshot *snapshot, struct tool *tool)
{
    if (tool->kind == KIND_TOOL)
        snapshot->by_mcp_name[snapshot->count++] = tool_retain(tool);
    else
        ARENA_PUSH(&snapshot->arena, snapshot->providers.tools, snapshot->providers.count) =
            tool_retain(tool);
}

/* Sets `is_changed` for the kind of each provider of `snapshot` that differs in `other`. */
static void compare_providers(bool *is_changed, const struct snapshot *snapshot,
                              const struct snapshot *other)
{
    for (size_t i = 0; i < snapshot->providers.count; i++) {
        const struct tool *provider = snapshot->providers.tools[i];
        is_changed[provider->kind] |= snapshot_find_provider(other, provider->name) != provider;
        /* Its tools determine which callers may list it. */
        JSON_FOR_EACH (name, json_get(provider->definition, "tools"))
            is_changed[provider->kind] |= snapshot_find(snapshot, name->valuestring) !=
                                          snapshot_find(other, name->valuestring);
    }
}

static void set_generation(struct snapshot *snapshot, const struct snapshot *previous)
{
    bool is_changed[KIND_COUNT] = {[KIND_TOOL] =
                                       previous->count != snapshot->count ||
                                       memcmp(previous->tools, snapshot->tools,
                                              snapshot->count * sizeof *snapshot->tools) != 0};
    compare_providers(is_changed, snapshot, previous);
    compare_providers(is_changed, previous, snapshot);
    snapshot->generation = previous->generation;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (is_changed[kind])
            snapshot->generation = previous->generation + 1;
        snapshot->changed_in[kind] =
            is_changed[kind] ? snapshot->generation : previous->changed_in[kind];
    }
}

struct snapshot *snapshot_merge(struct snapshot *base, struct tool_list registered,
                                const struct snapshot *previous)
{
    struct snapshot *snapshot = snapshot_new(base->count + registered.count);
    base->ref_count++;
    snapshot->base = base;
    snapshot->files = base->files;
    snapshot->file_count = base->file_count;
    snapshot->error_count = base->error_count;
    for (size_t i = 0; i < base->count; i++)
        snapshot_add(snapshot, base->by_mcp_name[i]);
    for (size_t i = 0; i < base->providers.count; i++)
        snapshot_add(snapshot, base->providers.tools[i]);
    if (registered.count)
        add_registered(snapshot, registered);
    index_by_name(snapshot);
    if (previous)
        set_generation(snapshot, previous);
    return snapshot;
}

struct snapshot *snapshot_with(const struct snapshot *base, struct tool *tool)
{
    struct snapshot *snapshot = snapshot_new(base->count + 1);
    snapshot_add(snapshot, tool);
    for (size_t i = 0; i < base->count; i++)
        if (strcmp(base->tools[i]->mcp_name, tool->mcp_name) != 0)
            snapshot_add(snapshot, base->tools[i]);
    for (size_t i = 0; i < base->providers.count; i++)
        if (strcmp(base->providers.tools[i]->mcp_name, tool->mcp_name) != 0)
            snapshot_add(snapshot, base->providers.tools[i]);
    qsort(snapshot->by_mcp_name, snapshot->count, sizeof *snapshot->tools, compare_mcp_names);
    index_by_name(snapshot);
    return snapshot;
}

void snapshot_release(struct snapshot *snapshot)
{
    if (!snapshot || --snapshot->ref_count > 0)
        return;
    for (size_t i = 0; i < snapshot->count; i++)
        tool_release(snapshot->by_mcp_name[i]);
    for (size_t i = 0; i < snapshot->providers.count; i++)
        tool_release(snapshot->providers.tools[i]);
    snapshot_release(snapshot->base);
    arena_free(&snapshot->arena);
    free(snapshot);
}

static int compare_with_mcp_name(const void *name, const void *tool)
{
    const unsigned char *a = name;
    const unsigned char *b = (const unsigned char *)(*(struct tool *const *)tool)->mcp_name;
    for (;; a++, b++) {
        int difference = (*a == '.' ? '_' : *a) - *b;
        if (difference || !*a)
            return difference;
    }
}

const struct tool *snapshot_find(const struct snapshot *snapshot, const char *name)
{
    struct tool **found = bsearch(name, snapshot->by_mcp_name, snapshot->count,
                                  sizeof *snapshot->by_mcp_name, compare_with_mcp_name);
    return found && (!strchr(name, '.') || strcmp((*found)->name, name) == 0) ? *found : nullptr;
}

const struct tool *snapshot_find_provider(const struct snapshot *snapshot, const char *name)
{
    for (size_t i = 0; i < snapshot->providers.count; i++)
        if (strcmp(snapshot->providers.tools[i]->name, name) == 0)
            return snapshot->providers.tools[i];
    return nullptr;
}

const char *snapshot_find_missing_tool(const struct snapshot *snapshot, const struct tool *provider)
{
    JSON_FOR_EACH (name, json_get(provider->definition, "tools"))
        if (!snapshot_find(snapshot, name->valuestring))
            return name->valuestring;
    return nullptr;
}

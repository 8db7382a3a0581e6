#include "tool/loader/file_snapshot.h"
#include "base/string.h"
#include <stdlib.h>

struct candidate {
    const struct source *source;
    const char *mcp_name;
    bool was_serving;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = strcmp(a->mcp_name, b->mcp_name);
    if (order)
        return order;
    if (a->source->directory_index != b->source->directory_index)
        return a->source->directory_index < b->source->directory_index ? -1 : 1;
    return strcmp(a->source->relative, b->source->relative);
}

static const char *format_location(struct arena *arena, const char *path, int line,
                                   const char *reason)
{
    path = string_format_excerpt(arena, span_from_string(path), 1000);
    return line ? arena_format(arena, "%s:%d: %s", path, line, reason)
                : arena_format(arena, "%s: %s", path, reason);
}

static void add_file_report(struct snapshot *snapshot, const struct source *source,
                            const struct tool *tool, const char *collision)
{
    struct arena *arena = &snapshot->arena;
    struct file_report file = {
        .path = arena_copy(arena, span_from_string(source->path)),
        .name = source->is_module ? nullptr : arena_copy(arena, span_from_string(source->name)),
        .tool = tool,
    };
    if (collision)
        file.error = format_location(arena, source->path, 0, collision);
    else if (source->error)
        file.error = format_location(arena, source->path, source->error_line, source->error);
    snapshot->error_count += file.error != nullptr;
    ARENA_PUSH(arena, snapshot->files, snapshot->file_count) = file;
}

static bool is_overridden(const struct candidate *candidate, const struct candidate *end)
{
    for (const struct candidate *later = candidate + 1; later < end; later++)
        if (later->source->directory_index > candidate->source->directory_index &&
            strcmp(later->source->name, candidate->source->name) == 0)
            return true;
    return false;
}

/* Returns an error message if a resource of `snapshot` has the URI of `tool`, or else nullptr. */
static const char *find_uri_collision(struct snapshot *snapshot, const struct tool *tool)
{
    const char *uri = tool ? json_get_string(tool->definition, "uri") : nullptr;
    for (size_t i = 0; uri && i < snapshot->providers.count; i++)
        if (json_member_equals(snapshot->providers.tools[i]->definition, "uri", uri))
            return arena_format(&snapshot->arena, "its uri is also that of %s; change one",
                                snapshot->providers.tools[i]->name);
    return nullptr;
}

/* Serves at most one of the candidates from `first` to `end`, which have the same MCP name. */
static void resolve_collision(struct snapshot *snapshot, const struct candidate *first,
                              const struct candidate *end)
{
    const struct candidate *winner = nullptr;
    for (const struct candidate *candidate = first; candidate < end; candidate++)
        if (!is_overridden(candidate, end) &&
            (!winner || (candidate->was_serving && !winner->was_serving)))
            winner = candidate;
    for (const struct candidate *candidate = first; candidate < end; candidate++) {
        struct tool *tool = candidate->source->tool;
        if (candidate == winner) {
            const char *collision = find_uri_collision(snapshot, tool);
            add_file_report(snapshot, candidate->source, collision ? nullptr : tool, collision);
            if (tool && !collision)
                snapshot_add(snapshot, tool);
        } else if (winner && !is_overridden(candidate, end)) {
            add_file_report(snapshot, candidate->source, nullptr,
                            arena_format(&snapshot->arena,
                                         "it collides with %s, as MCP lists both as %s; rename one",
                                         winner->source->relative, winner->mcp_name));
        }
    }
}

static bool is_served_from(const struct snapshot *snapshot, const struct source *source)
{
    const struct tool *tool = snapshot ? snapshot_find(snapshot, source->name) : nullptr;
    if (snapshot && !tool)
        tool = snapshot_find_provider(snapshot, source->name);
    return tool && strcmp(tool->path, source->path) == 0;
}

struct snapshot *file_snapshot_build(const struct sources *sources, const struct snapshot *previous)
{
    struct snapshot *snapshot = snapshot_new(sources->count);
    struct arena scratch = {};
    struct candidate *list = ARENA_NEW(&scratch, struct candidate, sources->count), *end = list;
    for (size_t i = 0; i < sources->count; i++) {
        const struct source *source = sources->list[i];
        if (source_is_deleted(source))
            continue;
        if (!source->is_module)
            *end++ = (struct candidate){source, tool_format_mcp_name(&scratch, source->name),
                                        is_served_from(previous, source)};
        else if (source->error)
            add_file_report(snapshot, source, nullptr, nullptr);
    }
    qsort(list, (size_t)(end - list), sizeof *list, compare_candidates);
    for (const struct candidate *first = list, *next; first < end; first = next) {
        for (next = first; next < end && strcmp(next->mcp_name, first->mcp_name) == 0;)
            next++;
        resolve_collision(snapshot, first, next);
    }
    arena_free(&scratch);
    return snapshot;
}

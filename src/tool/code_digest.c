#include "tool/code_digest.h"

struct traversal {
    struct buffer digests;
    const struct chunk **visited;
    size_t visited_count;
};

static void add_dependencies(struct traversal *traversal, const struct library *library,
                             const struct chunk *chunk);

static void add_module(struct traversal *traversal, const struct library *library, const char *name)
{
    const struct chunk *chunk = library_find(&library, name);
    for (size_t i = 0; chunk && i < traversal->visited_count; i++)
        if (traversal->visited[i] == chunk)
            return;
    if (!chunk)
        return;
    char digest[DIGEST_STRING_SIZE];
    ARENA_PUSH(traversal->digests.arena, traversal->visited, traversal->visited_count) = chunk;
    buffer_append_format(&traversal->digests, "\n%s %s", name,
                         digest_format(digest, chunk->bytecode));
    add_dependencies(traversal, library, chunk);
}

/* A dynamic require can load any module. */
static void add_dependencies(struct traversal *traversal, const struct library *library,
                             const struct chunk *chunk)
{
    for (size_t i = 0; i < chunk->dependency_count; i++)
        add_module(traversal, library, chunk->dependencies[i].name);
    for (; chunk->has_dynamic_require && library; library = library->parent)
        for (size_t i = 0; i < library->count; i++)
            add_module(traversal, library, library->modules[i].name);
}

const char *tool_compute_code_digest(struct arena *arena, const struct tool *tool)
{
    struct traversal traversal = {.digests.arena = arena};
    buffer_append_string(&traversal.digests, tool->digest);
    add_dependencies(&traversal, tool->script.library, &tool->script.chunk);
    return digest_format(arena_alloc(arena, DIGEST_STRING_SIZE),
                         buffer_to_span(&traversal.digests));
}

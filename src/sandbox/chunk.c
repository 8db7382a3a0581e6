#include "sandbox/chunk.h"
#include "base/string.h"
#include "sandbox/require_scan.h"
#include <lauxlib.h>
#include <stdlib.h>

static int append_bytecode(lua_State *, const void *bytes, size_t len, void *buffer)
{
    buffer_append(buffer, (struct span){bytes, len});
    return 0;
}

/* Compiling runs no code, and its cost is bounded by the file's size. */
static void *allocate_in_arena(void *arena, void *block, size_t old_size, size_t new_size)
{
    if (block && new_size <= old_size)
        return new_size ? block : nullptr;
    if (!new_size)
        return nullptr;
    void *grown = arena_alloc_uninitialized(arena, new_size);
    return block ? memcpy(grown, block, old_size) : grown;
}

const char *chunk_strip_position(const char *message, const char *name, int *line)
{
    /* Lua shortens a long name to "..." and its end. */
    struct span prefix = {message, strcspn(message, ":")};
    bool shortened =
        span_starts_with(prefix, "...") && strlen(name) >= prefix.len &&
        span_equals_string(span_skip(prefix, 3), name + strlen(name) - (prefix.len - 3));
    if (!message[prefix.len] || !(shortened || span_equals_string(prefix, name)))
        return message;
    char *remainder;
    long number = strtol(message + prefix.len + 1, &remainder, 10);
    if (!span_starts_with(span_from_string(remainder), ": "))
        return message;
    *line = (int)number;
    return remainder + 2;
}

void chunk_copy(struct chunk *copy, struct arena *arena, const struct chunk *chunk)
{
    *copy = *chunk;
    copy->name = arena_copy(arena, span_from_string(chunk->name));
    copy->bytecode.data = arena_copy(arena, chunk->bytecode);
    copy->error = arena_copy_string(arena, chunk->error);
    copy->dependencies = ARENA_NEW(arena, struct dependency, chunk->dependency_count);
    for (size_t i = 0; i < chunk->dependency_count; i++)
        copy->dependencies[i] =
            (struct dependency){arena_copy(arena, span_from_string(chunk->dependencies[i].name)),
                                chunk->dependencies[i].line};
}

bool chunk_compile(struct chunk *chunk, struct arena *arena, const char *name, struct span source)
{
    *chunk = (struct chunk){.name = arena_copy(arena, span_from_string(name))};
    source = string_strip_bom(source);
    if (span_starts_with(source, LUA_SIGNATURE) || memchr(source.data, '\0', source.len)) {
        chunk->error = "this is not a text file; save Lua source as UTF-8";
        return false;
    }
    struct arena scratch = {};
    lua_State *L = lua_newstate(allocate_in_arena, &scratch);
    lua_gc(L, LUA_GCSTOP);
    const char *label = arena_format(&scratch, "@%s", name);
    if (luaL_loadbufferx(L, source.data, source.len, label, "t") == LUA_OK) {
        require_scan_find_dependencies(chunk, arena, arena_copy(&scratch, source));
        struct buffer bytecode = {.arena = &scratch};
        lua_dump(L, append_bytecode, &bytecode, false);
        chunk->bytecode = (struct span){arena_copy(arena, buffer_to_span(&bytecode)), bytecode.len};
    } else {
        const char *reason = chunk_strip_position(lua_tostring(L, -1), name, &chunk->line);
        chunk->error = string_format_excerpt(arena, span_from_string(reason), 300);
    }
    arena_free(&scratch);
    return !chunk->error;
}

const struct chunk *library_find(const struct library **library, const char *name)
{
    for (; *library; *library = (*library)->parent)
        for (size_t i = 0; i < (*library)->count; i++)
            if (strcmp((*library)->modules[i].name, name) == 0)
                return &(*library)->modules[i].chunk;
    return nullptr;
}

#include "tool/loader/modules.h"

struct library_set *modules_build_library_set(const struct sources *sources)
{
    struct library_set *library_set = alloc_or_abort(
        sizeof *library_set + sources->directory_count * sizeof *library_set->libraries);
    library_set->ref_count = 1;
    library_set->count = sources->directory_count;
    for (size_t i = 1; i < sources->directory_count; i++)
        library_set->libraries[i].parent = &library_set->libraries[i - 1];
    for (size_t i = 0; i < sources->count; i++) {
        const struct source *source = sources->list[i];
        if (!source->is_module || source_is_deleted(source))
            continue;
        struct library *library = &library_set->libraries[source->directory_index];
        struct library_module module = {
            .name = arena_copy(&library_set->arena, span_from_string(source->name))};
        chunk_copy(&module.chunk, &library_set->arena, &source->chunk);
        ARENA_PUSH(&library_set->arena, library->modules, library->count) = module;
    }
    return library_set;
}

static bool has_dependency(const struct source *source, const struct source *module)
{
    for (size_t i = 0; i < source->chunk.dependency_count; i++)
        if (strcmp(source->chunk.dependencies[i].name, module->name) == 0)
            return true;
    return false;
}

static void mark_dependents(struct sources *sources, const struct source *module,
                            bool include_dynamic)
{
    for (size_t i = 0; i < sources->count; i++) {
        struct source *source = sources->list[i];
        if (source->changed || source->directory_index < module->directory_index ||
            !(has_dependency(source, module) ||
              (include_dynamic && source->chunk.has_dynamic_require)))
            continue;
        source->changed = true;
        if (source->is_module)
            mark_dependents(sources, source, include_dynamic);
    }
}

static bool is_changed_module(const struct source *source)
{
    return source->is_module && source->changed;
}

bool modules_invalidate_dependents(struct sources *sources)
{
    bool any_changed = false, any_invalid = false;
    for (size_t i = 0; i < sources->count; i++) {
        const struct source *source = sources->list[i];
        any_changed |= is_changed_module(source);
        any_invalid |=
            is_changed_module(source) && source->chunk.error && !source_is_deleted(source);
    }
    /* A file with a dynamic require would load, then fail on the invalid module during a call. */
    for (size_t i = 0; i < sources->count; i++)
        if (is_changed_module(sources->list[i]))
            mark_dependents(sources, sources->list[i], !any_invalid);
    return any_changed;
}

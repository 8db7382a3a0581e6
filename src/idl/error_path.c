#include "idl/error_path.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "idl/sanitize.h"
#include "json/path.h"

enum { MAX_PATH_BYTES = 200, MAX_HINT_BYTES = 300 };

bool error_path_fail(struct error_path *error_path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_path->error_message = arena_vformat(error_path->call->arena, format, args);
    va_end(args);
    error_path->path = "";
    error_path->kind = ERROR_INVALID;
    return false;
}

bool error_path_fail_invalid_type(struct error_path *error_path, const struct idl_type *type)
{
    return error_path_fail(error_path, "cannot be used: %s", type->error_message);
}

bool error_path_fail_too_deep(struct error_path *error_path)
{
    return error_path_fail(error_path,
                           "is nested more than %d levels deep; its type may contain itself",
                           BORSH_MAX_DEPTH);
}

bool error_path_prepend_member(struct error_path *error_path, const char *name)
{
    error_path->path =
        json_path_prepend_member(error_path->call->arena, span_from_string(name), error_path->path);
    return false;
}

bool error_path_prepend_index(struct error_path *error_path, size_t index)
{
    error_path->path = json_path_prepend_index(error_path->call->arena, index, error_path->path);
    return false;
}

bool error_path_report(struct error_path *error_path, const char *root)
{
    struct arena *arena = error_path->call->arena;
    const char *path = json_path_format(arena, root, error_path->path);
    if (error_path->kind == ERROR_BUSY)
        return call_fail_busy(error_path->call);
    return call_fail(error_path->call, error_path->kind, "%s %s",
                     *path ? string_format_excerpt(arena, span_from_string(path), MAX_PATH_BYTES)
                           : "The value",
                     error_path->error_message);
}

const struct idl_field *field_find_by_name(const struct idl_type *type, struct span name)
{
    for (size_t i = 0; i < type->count; i++)
        if (span_equals_string(name, type->fields[i].name))
            return &type->fields[i];
    return nullptr;
}

const char *field_format_hint(struct arena *arena, const struct idl_type *type, const char *name)
{
    struct suggestion suggestion = {.query = name};
    struct buffer names = {.arena = arena};
    for (size_t i = 0; i < type->count; i++) {
        suggestion_add_candidate(&suggestion, type->fields[i].name);
        if (names.len <= MAX_HINT_BYTES)
            buffer_append_format(&names, "%s%s", i ? ", " : "", type->fields[i].name);
    }
    if (suggestion.best_match)
        return arena_format(arena, "; did you mean %s?",
                            sanitize_name(arena, suggestion.best_match));
    return arena_format(
        arena, "; there %s %s", type->count == 1 ? "is" : "are",
        names.len ? string_format_excerpt(arena, buffer_to_span(&names), MAX_HINT_BYTES) : "none");
}

#include "base/string.h"
#include "idl/borsh.h"
#include "idl/error_path.h"

enum { MAX_QUOTE_BYTES = 64 };

struct locator {
    struct error_path error_path;
    struct borsh_part *part;
    struct span data;
};

static bool skip_value(struct locator *locator, const struct idl_type *type)
{
    locator->part->has_offset &= type->is_fixed;
    locator->part->offset += type->size;
    return !locator->data.data || borsh_skip(&locator->error_path, type, &locator->data);
}

static bool locate_field(struct locator *locator, const struct idl_type *type, struct span path,
                         unsigned depth)
{
    struct error_path *error_path = &locator->error_path;
    struct span name;
    if (type->kind == IDL_INVALID)
        return error_path_fail_invalid_type(error_path, type);
    if (!string_split(&name, &path, '.')) {
        struct span remainder = locator->data;
        if (remainder.data && !borsh_skip(error_path, type, &remainder))
            return false;
        locator->part->type = type;
        locator->part->bytes = (struct span){locator->data.data, locator->data.len - remainder.len};
        return true;
    }
    if (depth == BORSH_MAX_DEPTH)
        return error_path_fail_too_deep(error_path);

    bool is_struct = type->kind == IDL_STRUCT;
    const struct idl_field *target = is_struct ? field_find_by_name(type, name) : nullptr;
    struct arena *arena = error_path->call->arena;
    if (!target)
        return error_path_fail(error_path, "has no field \"%s\"%s",
                               string_format_excerpt(arena, name, MAX_QUOTE_BYTES),
                               is_struct ? field_format_hint(arena, type, arena_copy(arena, name))
                                         : "");
    for (const struct idl_field *field = type->fields;; field++) {
        const struct idl_type padding_type = {.is_fixed = true, .size = field->padding};
        if (!skip_value(locator, &padding_type) ||
            (field != target && !skip_value(locator, field->type)))
            return error_path_prepend_member(error_path, field->name);
        if (field == target)
            return locate_field(locator, field->type, path, depth + 1) ||
                   error_path_prepend_member(error_path, field->name);
    }
}

bool borsh_locate(struct borsh_part *out, struct call *call, const struct idl_type *type,
                  struct span data, const char *path, const char *root)
{
    *out = (struct borsh_part){.has_offset = true};
    struct locator locator = {{.call = call}, out, data};
    return locate_field(&locator, type, span_from_string(path), 0) ||
           error_path_report(&locator.error_path, root);
}

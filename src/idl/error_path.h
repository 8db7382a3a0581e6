/* The path to an error inside a Borsh value. It is built while the stack unwinds, so success has no
 * cost. Each error_path_* function returns false. */
#pragma once
#include "core/call.h"
#include "idl/type.h"

/* The maximum nesting depth. An enum and its variant count as two levels. */
enum { BORSH_MAX_DEPTH = 128 };

struct error_path {
    struct call *call;
    const char *path, *error_message;
    enum error_kind kind;
    size_t excess_output_bytes; /* output of borsh_skip beyond the limit for its input */
};

/* Records an error. `format` is a clause that follows the path, as "must be true or false". */
PRINTF_LIKE(2) bool error_path_fail(struct error_path *error_path, const char *format, ...);
bool error_path_fail_invalid_type(struct error_path *error_path, const struct idl_type *type);
bool error_path_fail_too_deep(struct error_path *error_path);
/* Both prepend one segment, the member `name` or the item at `index`, to the path. */
bool error_path_prepend_member(struct error_path *error_path, const char *name);
bool error_path_prepend_index(struct error_path *error_path, size_t index);
/* Fails the call with `root`, the path and the recorded error. */
bool error_path_report(struct error_path *error_path, const char *root);

/* Returns the field or variant of `type` named `name`, or nullptr. */
const struct idl_field *field_find_by_name(const struct idl_type *type, struct span name);
/* Formats a hint for an unknown `name`: "; did you mean amount?", or "; there are a, b, c". */
const char *field_format_hint(struct arena *arena, const struct idl_type *type, const char *name);

/* Advances `data` past one value of `type`. */
[[nodiscard]] bool borsh_skip(struct error_path *error_path, const struct idl_type *type,
                              struct span *data);

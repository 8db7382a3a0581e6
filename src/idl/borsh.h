/* Borsh and zero-copy values, to and from JSON. Safe from any thread.
 *
 * Integers of 64 bits or more are decimal strings, keys are base58, `bytes` is base64, an absent
 * option is null, a tuple is {"0": ...} and an enum is {"Variant": {fields}}. Encoding also accepts
 * any integer as a number or as digits, a tuple as an array, and a variant with no fields by name.
 *
 * An error message starts with the path to its cause, from `root`: "args.legs[2].side". */
#pragma once
#include "core/call.h"
#include "idl/type.h"
#include "json/json.h"

/* Appends the encoding of `value` to `out`, and rejects members that `type` lacks. A nullptr
 * `value` means that the value is missing. */
[[nodiscard]] bool borsh_encode(struct buffer *out, struct call *call, const struct idl_type *type,
                                const cJSON *value, const char *root);

/* Appends the decoded JSON to `out`, and advances `data` past the bytes consumed. */
[[nodiscard]] bool borsh_decode(struct buffer *out, struct call *call, const struct idl_type *type,
                                struct span *data, const char *root);
/* As borsh_decode, for data that an earlier version of the struct `type` may have written. If
 * `data` ends before the last field, sets `*is_partial`, writes the fields that are present, and
 * appends the member `absentFields`, a list of dotted paths, to the object that is open in `out`.
 */
[[nodiscard]] bool borsh_decode_partial(struct buffer *out, bool *is_partial, struct call *call,
                                        const struct idl_type *type, struct span *data,
                                        const char *root);

/* As borsh_decode, but returns a tree in the call's arena, or nullptr. */
cJSON *borsh_decode_tree(struct call *call, const struct idl_type *type, struct span *data,
                         const char *root);

/* The location of a nested field. */
struct borsh_part {
    const struct idl_type *type;
    bool has_offset; /* `offset` is the same for every value of the enclosing type */
    size_t offset;
    struct span bytes;
};

/* Locates the struct field at the dotted `path`. If `data.data` is nullptr, `out->bytes` is not
 * set. */
[[nodiscard]] bool borsh_locate(struct borsh_part *out, struct call *call,
                                const struct idl_type *type, struct span data, const char *path,
                                const char *root);

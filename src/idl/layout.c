/* Computes the size, alignment and padding of types. */
#include "idl/compiler.h"
#include "idl/sanitize.h"
#include <ctype.h>

enum { MAX_NESTING = 256, MAX_ALIGNMENT = 4096 };

static const char *format_type_name(struct idl_compiler *compiler, const struct idl_type *type)
{
    return type->name ? sanitize_name(&compiler->scratch, type->name) : "a type";
}

enum layout layout_get_for_account(const cJSON *definition)
{
    struct span serialization = span_from_string(json_get_string(definition, "serialization"));
    return span_equals_string(serialization, "bytemuck")         ? LAYOUT_C
           : span_equals_string(serialization, "bytemuckunsafe") ? LAYOUT_C_UNSAFE
                                                                 : LAYOUT_BORSH;
}

static bool has_payload(const struct idl_type *type)
{
    for (size_t i = 0; i < type->count; i++)
        if (type->fields[i].type->kind != IDL_STRUCT || type->fields[i].type->count)
            return true;
    return false;
}

/* Returns nullptr, or the reason that the memory layout of `type` is unknown. */
static const char *choose_memory_layout(struct idl_type *type, const cJSON *repr,
                                        enum layout layout)
{
    bool is_c = json_member_equals(repr, "kind", "c");
    if (type->kind == IDL_ENUM && (is_c || has_payload(type)))
        return "is an enum whose size in memory the IDL does not specify";
    if (type->kind != IDL_STRUCT)
        return nullptr;

    uint64_t alignment = 1;
    const cJSON *align = json_get(repr, "align");
    if (align && !cJSON_IsNull(align) &&
        (!json_to_unsigned(&alignment, align) || alignment > MAX_ALIGNMENT ||
         __builtin_popcountll(alignment) != 1))
        return "has an alignment that is not a small power of two";
    type->alignment = alignment;
    bool is_packed = json_get_boolean(repr, "packed"), is_ordered = is_c || type->count < 2;
    if (!is_packed && !is_ordered && layout == LAYOUT_C_UNSAFE)
        return "is neither repr(C) nor packed, so Rust may have moved its fields";
    type->layout = is_ordered && !is_packed ? layout : LAYOUT_PACKED;
    return nullptr;
}

void layout_choose(struct idl_compiler *compiler, struct idl_type *type, const cJSON *definition,
                   enum layout parent_layout)
{
    const cJSON *serialization = json_get(definition, "serialization");
    enum layout declared_layout = layout_get_for_account(definition);
    const char *reason = nullptr;
    if (serialization && !cJSON_IsNull(serialization) && declared_layout == LAYOUT_BORSH &&
        !json_string_equals(serialization, "borsh"))
        reason = "has a custom serialization, which the IDL does not describe";
    else if (parent_layout != LAYOUT_BORSH)
        reason =
            choose_memory_layout(type, json_get(definition, "repr"),
                                 declared_layout == LAYOUT_BORSH ? parent_layout : declared_layout);
    if (declared_layout == LAYOUT_C && type->layout == LAYOUT_C)
        type->layout = LAYOUT_GAPLESS;
    if (reason)
        type_mark_invalid(compiler, type, "the type %s %s", format_type_name(compiler, type),
                          reason);
}

/* Returns the padding that aligns the current size of `type` to `alignment`. */
static size_t compute_padding(const struct idl_type *type, size_t alignment)
{
    return type->layout == LAYOUT_GAPLESS ? 0 : (alignment - type->size % alignment) % alignment;
}

/* Toolchains disagree on whether a 128-bit integer aligns to 8 or to 16. */
static bool is_alignment_ambiguous(const struct idl_type *type, const struct idl_type *member_type,
                                   size_t offset)
{
    return type->layout == LAYOUT_C_UNSAFE && member_type->contains_wide_integer &&
           offset % 16 != 0;
}

static void measure_in_memory(struct idl_compiler *compiler, struct idl_type *type)
{
    bool is_ambiguous = false;
    for (struct idl_field *field = type->fields; field < type->fields + type->count; field++) {
        const struct idl_type *member_type = field->type;
        if (member_type->error_message) {
            type_mark_invalid(compiler, type, "%s", member_type->error_message);
            return;
        }
        if (!member_type->alignment) {
            type_mark_invalid(
                compiler, type, "the type %s is zero-copy, but its field %s is not plain data",
                format_type_name(compiler, type), sanitize_name(&compiler->scratch, field->name));
            return;
        }
        if (type->layout != LAYOUT_PACKED) {
            field->padding = compute_padding(type, member_type->alignment);
            type->alignment =
                member_type->alignment > type->alignment ? member_type->alignment : type->alignment;
            type->contains_wide_integer |= member_type->contains_wide_integer;
        }
        is_ambiguous |= is_alignment_ambiguous(type, member_type, type->size + field->padding);
        type->size += field->padding + member_type->size;
    }
    type->padding = compute_padding(type, type->alignment);
    type->size += type->padding;
    type->is_fixed = true;
    if (is_ambiguous || is_alignment_ambiguous(type, type, type->size))
        type_mark_invalid(
            compiler, type,
            "the type %s is padded around a 128-bit field, which compilers do differently",
            format_type_name(compiler, type));
}

static void measure_struct(struct idl_type *type)
{
    type->is_fixed = true;
    for (size_t i = 0; i < type->count; i++) {
        type->is_fixed &= type->fields[i].type->is_fixed;
        type->size += type->fields[i].type->size;
        type->error_message =
            type->error_message ? type->error_message : type->fields[i].type->error_message;
    }
}

static void measure_array(struct idl_type *type)
{
    const struct idl_type *item = type->item;
    type->is_fixed = item->is_fixed;
    type->error_message = type->count ? item->error_message : nullptr;
    type->alignment = item->alignment;
    type->contains_wide_integer = item->contains_wide_integer;
    type->size = type->count > IDL_MAX_VALUE_BYTES ? SIZE_MAX : type->count * item->size;
}

/* Anchor 2 describes PodU64 and the like as aliases of integers, but they are byte arrays. */
static bool is_pod_name(const char *name)
{
    return span_starts_with(span_from_string(name), "Pod") && isupper((unsigned char)name[3]);
}

/* Measures `type` after its inline members. Only plain-data types get an alignment. */
static void measure_from_parts(struct idl_compiler *compiler, struct idl_type *type)
{
    const char *name = type->name;
    switch (type->kind) {
    case IDL_ALIAS:
        *type = *type->item;
        type->name = type->name ? type->name : name;
        if (type->alignment && is_pod_name(name)) {
            type->alignment = 1;
            type->contains_wide_integer = false;
        }
        break;
    case IDL_STRUCT:
        if (type->layout == LAYOUT_BORSH)
            measure_struct(type);
        else
            measure_in_memory(compiler, type);
        break;
    case IDL_ARRAY:
        measure_array(type);
        break;
    case IDL_COPTION:
        type->is_fixed = true;
        type->size += type->item->size;
        if (!type->item->is_fixed)
            type_mark_invalid(compiler, type, "a coption needs a value of a fixed size");
        else if (type->sentinel.data && type->sentinel.len != type->size)
            type_mark_invalid(compiler, type,
                              "an option's sentinel differs in size from its value");
        break;
    case IDL_ENUM:
        type->alignment = type->is_fixed = !has_payload(type);
        break;
    default:
        break;
    }
    if (type->size > IDL_MAX_VALUE_BYTES)
        type_mark_invalid(compiler, type, "%s exceeds the maximum account size of %d bytes",
                          format_type_name(compiler, type), IDL_MAX_VALUE_BYTES);
}

static void measure_type(struct idl_compiler *compiler, const struct idl_type *shared,
                         unsigned depth)
{
    if (shared->layout_state == LAYOUT_COMPUTED)
        return;
    struct idl_type *type = (struct idl_type *)shared; /* only primitives are truly constant */
    if (type->layout_state == LAYOUT_IN_PROGRESS || depth > MAX_NESTING) {
        type_mark_invalid(compiler, type, "%s %s", format_type_name(compiler, type),
                          depth > MAX_NESTING ? "is nested too deeply" : "is infinitely recursive");
        return;
    }
    type->layout_state = LAYOUT_IN_PROGRESS;
    if (type->kind == IDL_ALIAS || type->kind == IDL_ARRAY || type->kind == IDL_COPTION)
        measure_type(compiler, type->item, depth + 1);
    for (size_t i = 0; type->kind == IDL_STRUCT && i < type->count; i++)
        measure_type(compiler, type->fields[i].type, depth + 1);
    measure_from_parts(compiler, type);
    type->layout_state = LAYOUT_COMPUTED;
}

void layout_measure(struct idl_compiler *compiler, struct idl_type *type)
{
    measure_type(compiler, type, 0);
}

#include "base/encoding.h"
#include "base/string.h"
#include "idl/borsh.h"
#include "idl/error_path.h"
#include "idl/integer.h"
#include "idl/sanitize.h"
#include "solana/byte_reader.h"
#include "solana/key.h"
#include <math.h>
#include <stdlib.h>

struct encoder {
    struct error_path error_path;
    struct buffer *out;
    struct arena *arena;
};

static bool encode_value(struct encoder *encoder, const struct idl_type *type, const cJSON *value,
                         unsigned depth);

static void append_zeros(struct buffer *out, size_t count)
{
    memset(buffer_reserve(out, count), 0, count);
    out->len += count;
}

static bool encode_integer(struct encoder *encoder, const struct idl_type *type, const cJSON *value)
{
    bool is_signed = type->kind == IDL_SIGNED;
    return ((cJSON_IsString(value) || json_is_number(value)) &&
            integer_append_bytes(encoder->out, span_from_string(value->valuestring), type->size,
                                 is_signed)) ||
           error_path_fail(&encoder->error_path, "must be an integer from %s (%s), in plain digits",
                           integer_format_range(encoder->arena, type->size, is_signed), type->name);
}

static bool encode_float(struct encoder *encoder, const struct idl_type *type, const cJSON *value)
{
    struct span word = span_from_string(cJSON_GetStringValue(value));
    bool is_infinite =
        span_equals_string(word, "Infinity") || span_equals_string(word, "-Infinity");
    if (!is_infinite && !json_is_number(value))
        return error_path_fail(&encoder->error_path, "must be a number");
    float narrow = strtof(value->valuestring, nullptr);
    double wide = strtod(value->valuestring, nullptr);
    bool is_narrow = type->size == sizeof narrow;
    if (!is_infinite && (is_narrow ? isinf(narrow) : isinf(wide)))
        return error_path_fail(&encoder->error_path, "is too large for an %s", type->name);
    buffer_append(
        encoder->out,
        (struct span){is_narrow ? (const char *)&narrow : (const char *)&wide, type->size});
    return true;
}

static bool encode_string(struct encoder *encoder, const struct idl_type *type, const cJSON *value)
{
    bool is_bytes = type->kind == IDL_BYTES;
    struct span bytes = {};
    if (cJSON_IsString(value))
        bytes = json_get_bytes(encoder->arena, value->valuestring);
    if (!bytes.data || (is_bytes && !base64_decode(&bytes, encoder->arena, bytes)))
        return error_path_fail(&encoder->error_path, "must be %s",
                               is_bytes ? "base64" : "a string");
    if (type->size == 1 && bytes.len > UINT8_MAX)
        return error_path_fail(&encoder->error_path, "must have at most %d bytes, not %zu",
                               UINT8_MAX, bytes.len);
    buffer_append_le(encoder->out, bytes.len, type->size);
    buffer_append(encoder->out, bytes);
    return true;
}

static bool encode_pubkey(struct encoder *encoder, const cJSON *value)
{
    struct pubkey key;
    if (!pubkey_from_json(&key, value))
        return error_path_fail(&encoder->error_path, "must be an address: 32 bytes in base58");
    buffer_append(encoder->out, pubkey_to_span(&key));
    return true;
}

static bool encode_option(struct encoder *encoder, const struct idl_type *type, const cJSON *value,
                          unsigned depth)
{
    bool is_some = value && !cJSON_IsNull(value);
    buffer_append_le(encoder->out, is_some, type->is_fixed ? type->size - type->item->size : 1);
    if (is_some)
        return encode_value(encoder, type->item, value, depth);
    if (type->sentinel.data)
        buffer_append(encoder->out, type->sentinel);
    else
        append_zeros(encoder->out, type->is_fixed ? type->item->size : 0);
    return true;
}

static bool encode_list(struct encoder *encoder, const struct idl_type *type, const cJSON *value,
                        unsigned depth)
{
    if (!cJSON_IsArray(value))
        return error_path_fail(&encoder->error_path, "must be an array");
    size_t count = (size_t)cJSON_GetArraySize(value), index = 0;
    if (type->kind == IDL_VEC)
        buffer_append_le(encoder->out, count, type->size);
    else if (count != type->count)
        return error_path_fail(&encoder->error_path, "must have %zu items, not %zu", type->count,
                               count);
    for (const cJSON *item = value->child; item; item = item->next, index++)
        if (!encode_value(encoder, type->item, item, depth))
            return error_path_prepend_index(&encoder->error_path, index);
    return true;
}

static bool reject_unknown_members(struct encoder *encoder, const struct idl_type *type,
                                   const cJSON *object)
{
    size_t index = 0;
    JSON_FOR_EACH (member, object) {
        bool is_in_order =
            index < type->count && !strcmp(type->fields[index++].name, member->string);
        if (is_in_order || field_find_by_name(type, span_from_string(member->string)))
            continue;
        error_path_fail(&encoder->error_path, "is not a known name%s",
                        field_format_hint(encoder->arena, type, member->string));
        return error_path_prepend_member(&encoder->error_path, member->string);
    }
    return true;
}

static bool encode_struct(struct encoder *encoder, const struct idl_type *type, const cJSON *value,
                          unsigned depth)
{
    bool is_array = type->is_tuple && cJSON_IsArray(value);
    if (is_array && (size_t)cJSON_GetArraySize(value) != type->count)
        return error_path_fail(&encoder->error_path, "must have %zu items", type->count);
    if (!is_array && !cJSON_IsObject(value))
        return error_path_fail(&encoder->error_path, "must be an object");
    if (!is_array && !reject_unknown_members(encoder, type, value))
        return false;
    const cJSON *next = value->child;
    for (const struct idl_field *field = type->fields; field < type->fields + type->count;
         field++) {
        bool is_next = next && (is_array || strcmp(next->string, field->name) == 0);
        const cJSON *member = is_next ? next : json_get(value, field->name);
        next = member ? member->next : next;
        append_zeros(encoder->out, field->padding);
        if (!encode_value(encoder, field->type, member, depth))
            return error_path_prepend_member(&encoder->error_path, field->name);
    }
    append_zeros(encoder->out, type->padding);
    return true;
}

static bool encode_enum(struct encoder *encoder, const struct idl_type *type, const cJSON *value,
                        unsigned depth)
{
    static const cJSON no_fields = {.type = cJSON_Object};
    bool is_name_only = cJSON_IsString(value);
    if (!is_name_only && (!cJSON_IsObject(value) || !value->child || value->child->next))
        return error_path_fail(&encoder->error_path,
                               "must contain one variant, as {\"Variant\": {fields}}%s",
                               field_format_hint(encoder->arena, type, ""));
    const char *name = is_name_only ? value->valuestring : value->child->string;
    const struct idl_field *variant = field_find_by_name(type, span_from_string(name));
    if (!variant)
        return error_path_fail(&encoder->error_path, "has no variant \"%s\"%s",
                               sanitize_name(encoder->arena, name),
                               field_format_hint(encoder->arena, type, name));
    buffer_append_le(encoder->out, (uint64_t)(variant - type->fields), type->size);
    return encode_value(encoder, variant->type, is_name_only ? &no_fields : value->child, depth) ||
           error_path_prepend_member(&encoder->error_path, name);
}

static bool encode_value(struct encoder *encoder, const struct idl_type *type, const cJSON *value,
                         unsigned depth)
{
    if (++depth > BORSH_MAX_DEPTH)
        return error_path_fail_too_deep(&encoder->error_path);
    if (encoder->out->len > IDL_MAX_VALUE_BYTES)
        return error_path_fail(&encoder->error_path, "exceeds the maximum account size of %d bytes",
                               IDL_MAX_VALUE_BYTES);
    if (type->kind == IDL_OPTION || type->kind == IDL_COPTION)
        return encode_option(encoder, type, value, depth);
    if (!value && type->kind == IDL_VEC && !type->size)
        return true;
    if (!value && type->kind != IDL_INVALID)
        return error_path_fail(&encoder->error_path, "is required");

    switch (type->kind) {
    case IDL_BOOL:
        buffer_append_byte(encoder->out, (char)cJSON_IsTrue(value));
        return cJSON_IsBool(value) ||
               error_path_fail(&encoder->error_path, "must be true or false");
    case IDL_UNSIGNED:
    case IDL_SIGNED:
        return encode_integer(encoder, type, value);
    case IDL_FLOAT:
        return encode_float(encoder, type, value);
    case IDL_PUBKEY:
        return encode_pubkey(encoder, value);
    case IDL_STRING:
    case IDL_BYTES:
        return encode_string(encoder, type, value);
    case IDL_VEC:
    case IDL_ARRAY:
        return encode_list(encoder, type, value, depth);
    case IDL_STRUCT:
        return encode_struct(encoder, type, value, depth);
    case IDL_ENUM:
        return encode_enum(encoder, type, value, depth);
    default:
        return error_path_fail_invalid_type(&encoder->error_path, type);
    }
}

bool borsh_encode(struct buffer *out, struct call *call, const struct idl_type *type,
                  const cJSON *value, const char *root)
{
    struct encoder encoder = {{.call = call}, out, call->arena};
    return encode_value(&encoder, type, value, 0) || error_path_report(&encoder.error_path, root);
}

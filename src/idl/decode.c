#include "base/base58.h"
#include "base/encoding.h"
#include "base/string.h"
#include "idl/borsh.h"
#include "idl/error_path.h"
#include "idl/integer.h"
#include "idl/sanitize.h"
#include "solana/byte_reader.h"
#include "solana/key.h"
#include "json/write.h"
#include <math.h>
#include <sodium.h>

enum {
    /* Long names and zero-sized types produce output without consuming input, so limit the output.
     */
    BASE_OUTPUT_BYTES = 256 << 10,
    OUTPUT_BYTES_PER_INPUT_BYTE = 256,
    MAX_OUTPUT_BYTES = 64 << 20,
    /* The depth to which the data may end inside nested structs. */
    MAX_PARTIAL_DEPTH = 4,
};

struct decoder {
    struct error_path error_path;
    struct buffer *out;
    const char *cursor, *end;
    size_t start, reserved_end, limit; /* offsets in `out` */
    bool is_truncated;                 /* a read went past `end` */
};

static bool decode_value(struct decoder *decoder, const struct idl_type *type, unsigned depth);

static size_t get_remaining_bytes(const struct decoder *decoder)
{
    return (size_t)(decoder->end - decoder->cursor);
}

/* Consumes `count` bytes and returns them, or returns nullptr if fewer remain. */
static inline const char *read_bytes(struct decoder *decoder, size_t count)
{
    if (count > get_remaining_bytes(decoder)) {
        decoder->is_truncated = true;
        error_path_fail(&decoder->error_path, "is truncated: expected %zu bytes, but %zu remain",
                        count, get_remaining_bytes(decoder));
        return nullptr;
    }
    decoder->cursor += count;
    return decoder->cursor - count;
}

/* Reads the length of `type`. If it has no length prefix, the value extends to the end of the data.
 */
static bool read_length(size_t *out, struct decoder *decoder, const struct idl_type *type,
                        size_t item_size)
{
    const char *bytes = read_bytes(decoder, type->size);
    if (!bytes)
        return false;
    *out = type->size ? read_le(bytes, type->size) : get_remaining_bytes(decoder);
    return !item_size || *out <= get_remaining_bytes(decoder) / item_size ||
           error_path_fail(&decoder->error_path, "has a length of %zu, but only %zu bytes remain",
                           *out, get_remaining_bytes(decoder));
}

static bool read_tag(size_t *out, struct decoder *decoder, size_t size, size_t count,
                     const char *label)
{
    const char *bytes = read_bytes(decoder, size);
    if (!bytes)
        return false;
    *out = read_le(bytes, size);
    return *out < count ||
           error_path_fail(&decoder->error_path, "contains %zu, which is not %s", *out, label);
}

static bool fail_output_limit(struct error_path *error_path, size_t max_bytes)
{
    return error_path_fail(error_path, "exceeds the limit of %zu bytes of decoded JSON", max_bytes);
}

static bool reserve_output(struct decoder *decoder)
{
    size_t len = decoder->out->len;
    if (len > decoder->limit)
        return fail_output_limit(&decoder->error_path, decoder->limit - decoder->start);
    /* The buffer grows by doubling, so reserve twice its length. */
    if (!arena_reserve(decoder->out->arena,
                       2 * (len - decoder->reserved_end + BASE_OUTPUT_BYTES))) {
        error_path_fail(&decoder->error_path, "does not fit in memory");
        decoder->error_path.kind = ERROR_BUSY;
        return false;
    }
    decoder->reserved_end = len + BASE_OUTPUT_BYTES;
    return true;
}

static void write_integer(struct buffer *out, const struct idl_type *type, const char *bytes)
{
    bool is_quoted = type->size >= sizeof(uint64_t);
    if (is_quoted)
        buffer_append_byte(out, '"');
    if (type->size > sizeof(uint64_t)) {
        integer_append_decimal(out, (struct span){bytes, type->size}, type->kind == IDL_SIGNED);
    } else if (type->kind == IDL_SIGNED) {
        size_t unused_bits = 64 - 8 * type->size;
        buffer_append_signed(out,
                             (int64_t)(read_le(bytes, type->size) << unused_bits) >> unused_bits);
    } else {
        buffer_append_unsigned(out, read_le(bytes, type->size));
    }
    if (is_quoted)
        buffer_append_byte(out, '"');
}

static void write_float(struct buffer *out, const struct idl_type *type, const char *bytes)
{
    float narrow;
    double value;
    memcpy(type->size == sizeof narrow ? (void *)&narrow : (void *)&value, bytes, type->size);
    value = type->size == sizeof narrow ? narrow : value;
    if (isfinite(value))
        buffer_append_double(out, value);
    else
        buffer_append_string(out, isnan(value) ? "\"NaN\""
                                  : value > 0  ? "\"Infinity\""
                                               : "\"-Infinity\"");
}

static void write_pubkey(struct buffer *out, const char *bytes)
{
    char *text = buffer_reserve(out, BASE58_STRING_SIZE(PUBKEY_BYTES) + 2);
    size_t len = base58_encode(text + 1, (struct span){bytes, PUBKEY_BYTES});
    text[0] = text[len + 1] = '"';
    out->len += len + 2;
}

static bool decode_scalar(struct decoder *decoder, const struct idl_type *type)
{
    const char *bytes = read_bytes(decoder, type->size);
    if (!bytes)
        return false;
    if (type->kind == IDL_PUBKEY)
        write_pubkey(decoder->out, bytes);
    else if (type->kind == IDL_FLOAT)
        write_float(decoder->out, type, bytes);
    else
        write_integer(decoder->out, type, bytes);
    return true;
}

static bool decode_string(struct decoder *decoder, const struct idl_type *type)
{
    struct span bytes;
    if (!read_length(&bytes.len, decoder, type, 1))
        return false;
    bytes.data = read_bytes(decoder, bytes.len);
    if (type->kind == IDL_BYTES) {
        buffer_append_byte(decoder->out, '"');
        base64_append(decoder->out, bytes);
        buffer_append_byte(decoder->out, '"');
        return true;
    }
    if (!utf8_is_valid(bytes))
        return error_path_fail(&decoder->error_path, "is a string that is not UTF-8");
    json_write_string(decoder->out, bytes);
    return true;
}

/* Returns whether the next bytes are the absent value of `type`, an option without a tag. */
static bool is_sentinel_next(const struct decoder *decoder, const struct idl_type *type)
{
    struct span bytes = {decoder->cursor, type->size};
    return bytes.len <= get_remaining_bytes(decoder) &&
           (type->sentinel.data ? span_equal(bytes, type->sentinel)
                                : sodium_is_zero((const uint8_t *)bytes.data, bytes.len));
}

static bool decode_option(struct decoder *decoder, const struct idl_type *type, unsigned depth)
{
    size_t is_some, reserved_bytes = type->is_fixed ? type->item->size : 0;
    if (!read_tag(&is_some, decoder, type->size - reserved_bytes, 2, "an option's tag"))
        return false;
    if (type->size == reserved_bytes)
        is_some = !is_sentinel_next(decoder, type);
    if (is_some)
        return decode_value(decoder, type->item, depth);
    buffer_append(decoder->out, SPAN("null"));
    return read_bytes(decoder, reserved_bytes) != nullptr;
}

/* Replaces the comma that follows the last of `count` items with `bracket`. */
static bool close_container(struct buffer *out, size_t count, char bracket)
{
    out->len -= count > 0;
    buffer_append_byte(out, bracket);
    return true;
}

static bool decode_list(struct decoder *decoder, const struct idl_type *type, unsigned depth)
{
    size_t count = type->count, index = 0;
    bool is_unbounded = type->kind == IDL_VEC && !type->size;
    if (type->kind == IDL_VEC && !is_unbounded &&
        !read_length(&count, decoder, type, type->item->size))
        return false;
    buffer_append_byte(decoder->out, '[');
    for (; is_unbounded ? get_remaining_bytes(decoder) > 0 : index < count; index++) {
        if (!decode_value(decoder, type->item, depth))
            return error_path_prepend_index(&decoder->error_path, index);
        buffer_append_byte(decoder->out, ',');
    }
    return close_container(decoder->out, index, ']');
}

static bool decode_struct(struct decoder *decoder, const struct idl_type *type, unsigned depth)
{
    buffer_append_byte(decoder->out, '{');
    for (const struct idl_field *field = type->fields; field < type->fields + type->count;
         field++) {
        buffer_append(decoder->out, field->key);
        if (!read_bytes(decoder, field->padding) || !decode_value(decoder, field->type, depth))
            return error_path_prepend_member(&decoder->error_path, field->name);
        buffer_append_byte(decoder->out, ',');
    }
    /* Trailing padding contains no value, so it may be truncated. */
    decoder->cursor +=
        type->padding < get_remaining_bytes(decoder) ? type->padding : get_remaining_bytes(decoder);
    return close_container(decoder->out, type->count, '}');
}

static bool decode_enum(struct decoder *decoder, const struct idl_type *type, unsigned depth)
{
    size_t index;
    if (!read_tag(&index, decoder, type->size, type->count, "a valid variant index"))
        return false;
    const struct idl_field *variant = &type->fields[index];
    buffer_append_byte(decoder->out, '{');
    buffer_append(decoder->out, variant->key);
    if (!decode_value(decoder, variant->type, depth))
        return error_path_prepend_member(&decoder->error_path, variant->name);
    buffer_append_byte(decoder->out, '}');
    return true;
}

static bool decode_value(struct decoder *decoder, const struct idl_type *type, unsigned depth)
{
    size_t boolean;
    if (++depth > BORSH_MAX_DEPTH)
        return error_path_fail_too_deep(&decoder->error_path);
    if (decoder->out->len > decoder->reserved_end && !reserve_output(decoder))
        return false;
    switch (type->kind) {
    case IDL_BOOL:
        if (!read_tag(&boolean, decoder, 1, 2, "a bool"))
            return false;
        buffer_append(decoder->out, boolean ? SPAN("true") : SPAN("false"));
        return true;
    case IDL_UNSIGNED:
    case IDL_SIGNED:
    case IDL_FLOAT:
    case IDL_PUBKEY:
        return decode_scalar(decoder, type);
    case IDL_STRING:
    case IDL_BYTES:
        return decode_string(decoder, type);
    case IDL_OPTION:
    case IDL_COPTION:
        return decode_option(decoder, type, depth);
    case IDL_VEC:
    case IDL_ARRAY:
        return decode_list(decoder, type, depth);
    case IDL_STRUCT:
        return decode_struct(decoder, type, depth);
    case IDL_ENUM:
        return decode_enum(decoder, type, depth);
    default:
        return error_path_fail_invalid_type(&decoder->error_path, type);
    }
}

static struct decoder create_decoder(struct buffer *out, struct call *call, struct span data)
{
    const char *cursor = data.data ? data.data : "";
    size_t max = BASE_OUTPUT_BYTES + data.len * OUTPUT_BYTES_PER_INPUT_BYTE;
    return (struct decoder){.error_path = {.call = call},
                            .out = out,
                            .cursor = cursor,
                            .end = cursor + data.len,
                            .start = out->len,
                            .reserved_end = out->len + BASE_OUTPUT_BYTES,
                            .limit = out->len + (max < MAX_OUTPUT_BYTES ? max : MAX_OUTPUT_BYTES)};
}

bool borsh_decode(struct buffer *out, struct call *call, const struct idl_type *type,
                  struct span *data, const char *root)
{
    struct decoder decoder = create_decoder(out, call, *data);
    if (!decode_value(&decoder, type, 0))
        return error_path_report(&decoder.error_path, root);
    *data = span_from_range(decoder.cursor, decoder.end);
    return true;
}

/* Decodes the fields of the struct `type` that the data contains. Appends the paths of the others,
 * which start with `prefix`, to `absent`, each followed by a comma. */
static bool decode_present_fields(struct decoder *decoder, struct buffer *absent,
                                  const struct idl_type *type, const char *prefix, unsigned depth)
{
    struct arena *arena = absent->arena;
    size_t count = 0;
    buffer_append_byte(decoder->out, '{');
    for (const struct idl_field *field = type->fields; field < type->fields + type->count;
         field++) {
        bool can_split = field->type->kind == IDL_STRUCT && depth < MAX_PARTIAL_DEPTH;
        size_t min_size = field->padding + (can_split ? field->type->size > 0 : field->type->size);
        const char *path = arena_format(arena, "%s%s", prefix, sanitize_name(arena, field->name));
        if (absent->len || min_size > get_remaining_bytes(decoder)) {
            json_write_string(absent, span_from_string(path));
            buffer_append_byte(absent, ',');
            continue;
        }
        buffer_append(decoder->out, field->key);
        const char *start = decoder->cursor += field->padding;
        size_t start_len = decoder->out->len;
        bool is_decoded = decode_value(decoder, field->type, depth);
        if (!is_decoded && can_split && decoder->is_truncated) {
            decoder->cursor = start;
            decoder->out->len = start_len;
            is_decoded = decode_present_fields(decoder, absent, field->type,
                                               arena_format(arena, "%s.", path), depth + 1);
        }
        if (!is_decoded)
            return error_path_prepend_member(&decoder->error_path, field->name);
        buffer_append_byte(decoder->out, ',');
        count++;
    }
    return close_container(decoder->out, count, '}');
}

bool borsh_decode_partial(struct buffer *out, bool *is_partial, struct call *call,
                          const struct idl_type *type, struct span *data, const char *root)
{
    struct decoder decoder = create_decoder(out, call, *data), initial = decoder;
    bool is_decoded = decode_value(&decoder, type, 0);
    *is_partial = !is_decoded && decoder.is_truncated && type->kind == IDL_STRUCT;
    if (*is_partial) {
        struct arena scratch = {};
        struct buffer absent = {.arena = &scratch};
        decoder = initial;
        out->len = decoder.start;
        is_decoded = decode_present_fields(&decoder, &absent, type, "", 1);
        buffer_append_string(out, ",\"absentFields\":[");
        buffer_append(out, buffer_to_span(&absent));
        close_container(out, absent.len, ']');
        arena_free(&scratch);
        is_decoded = is_decoded && (out->len <= decoder.reserved_end || reserve_output(&decoder));
    }
    if (!is_decoded)
        return error_path_report(&decoder.error_path, root);
    *data = span_from_range(decoder.cursor, decoder.end);
    return true;
}

cJSON *borsh_decode_tree(struct call *call, const struct idl_type *type, struct span *data,
                         const char *root)
{
    struct buffer json = {.arena = call->arena};
    if (!borsh_decode(&json, call, type, data, root))
        return nullptr;
    cJSON *value = json_parse_lenient(call->arena, buffer_to_span(&json), nullptr);
    if (!value)
        call_fail_busy(call);
    return value;
}

bool borsh_skip(struct error_path *error_path, const struct idl_type *type, struct span *data)
{
    struct arena scratch = {};
    struct buffer text = {.arena = &scratch};
    struct decoder decoder = create_decoder(&text, error_path->call, *data);
    decoder.error_path = *error_path;
    bool ok = type->is_fixed ? read_bytes(&decoder, type->size) != nullptr
                             : decode_value(&decoder, type, 0);
    size_t allowed_bytes =
        (data->len - get_remaining_bytes(&decoder)) * OUTPUT_BYTES_PER_INPUT_BYTE;
    *error_path = decoder.error_path;
    error_path->excess_output_bytes += text.len > allowed_bytes ? text.len - allowed_bytes : 0;
    arena_free(&scratch);
    *data = span_from_range(decoder.cursor, decoder.end);
    return ok && (error_path->excess_output_bytes <= BASE_OUTPUT_BYTES ||
                  fail_output_limit(error_path, BASE_OUTPUT_BYTES + allowed_bytes));
}

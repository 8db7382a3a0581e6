#include "json/equal.h"
#include "base/interrupt.h"
#include "base/sorted_index.h"
#include "json/decimal.h"

/* The key is length-prefixed, so `text` needs no escaping. */
static void append_string_key(struct buffer *out, const char *text)
{
    struct span bytes = span_from_string(text);
    buffer_append_unsigned(out, bytes.len);
    buffer_append_byte(out, '"');
    buffer_append(out, bytes);
}

static void append_number_key(struct buffer *out, const char *text)
{
    struct decimal number = decimal_parse(text);
    buffer_append_byte(out, number.negative ? '-' : '+');
    for (size_t i = 0; i < number.digits.len; i++)
        if (number.digits.data[i] != '.')
            buffer_append_byte(out, number.digits.data[i]);
    buffer_append_byte(out, 'e');
    buffer_append_signed(out, number.exponent);
    buffer_append_byte(out, ';');
}

void json_append_canonical_key(struct buffer *out, const cJSON *value)
{
    if (is_interrupted())
        return;
    if (value->type == cJSON_String) {
        append_string_key(out, value->valuestring);
    } else if (json_is_number(value)) {
        append_number_key(out, value->valuestring);
    } else if (value->type == cJSON_Array) {
        buffer_append_byte(out, '[');
        JSON_FOR_EACH (item, value)
            json_append_canonical_key(out, item);
        buffer_append_byte(out, ']');
    } else if (value->type == cJSON_Object) {
        struct sorted_index members = json_index_members(out->arena, value);
        buffer_append_byte(out, '{');
        for (size_t i = 0; i < members.count; i++) {
            append_string_key(out, members.entries[i].name);
            json_append_canonical_key(out, members.entries[i].item);
        }
        buffer_append_byte(out, '}');
    } else {
        buffer_append_string(out, cJSON_IsNull(value) ? "n" : cJSON_IsTrue(value) ? "t" : "f");
    }
}

struct span json_get_canonical_key(struct arena *arena, const cJSON *value)
{
    struct buffer out = {.arena = arena};
    json_append_canonical_key(&out, value);
    return buffer_to_span(&out);
}

bool json_equal(const cJSON *a, const cJSON *b)
{
    if (a->type != b->type)
        return false;
    struct arena scratch = {};
    bool equal =
        span_equal(json_get_canonical_key(&scratch, a), json_get_canonical_key(&scratch, b));
    arena_free(&scratch);
    return equal;
}

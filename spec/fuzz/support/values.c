#include "values.h"
#include "idl/borsh.h"

void fuzz_decode(struct call *call, const struct idl_type *type, struct span data)
{
    struct buffer text = {.arena = call->arena}, bytes = text, decoded_again = text;
    if (!borsh_decode(&text, call, type, &data, "data")) {
        fuzz_assert_printable(call->error.message);
        return;
    }
    struct json_error error;
    const cJSON *value = json_parse(call->arena, buffer_to_span(&text), JSON_MAX_DEPTH, &error);
    EXPECT(value);
    if (!borsh_encode(&bytes, call, type, value, "data")) {
        fuzz_assert_printable(call->error.message);
        return;
    }
    struct span remaining = buffer_to_span(&bytes);
    EXPECT(borsh_decode(&decoded_again, call, type, &remaining, "data") && !remaining.len);
    EXPECT(span_equal(buffer_to_span(&text), buffer_to_span(&decoded_again)));
}

void fuzz_encode(struct call *call, const struct idl_type *type, const cJSON *value)
{
    struct buffer text = {.arena = call->arena}, bytes = text;
    if (!borsh_encode(&bytes, call, type, value, "args")) {
        fuzz_assert_printable(call->error.message);
        return;
    }
    struct span remaining = buffer_to_span(&bytes);
    EXPECT(type->is_fixed ? remaining.len == type->size : remaining.len >= type->size);
    EXPECT(borsh_decode(&text, call, type, &remaining, "args") && !remaining.len);
}

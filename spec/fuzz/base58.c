/* Fuzzes base58: any bytes must round-trip, and a string that decodes must be their canonical
 * encoding. */
#include "base/base58.h"
#include "solana/key.h"
#include "support/fuzz.h"

/* Encoding takes quadratic time, and longer inputs reach no new code path. */
enum { MAX_BYTES = 600 };

static struct span encode(struct arena *arena, struct span bytes)
{
    char *text = arena_alloc_uninitialized(arena, BASE58_STRING_SIZE(bytes.len));
    return (struct span){text, base58_encode(text, bytes)};
}

static bool decode(struct span *out, struct arena *arena, struct span text)
{
    uint8_t *bytes = arena_alloc_uninitialized(arena, text.len);
    out->data = (const char *)bytes;
    return base58_decode_into(bytes, &out->len, text.len, text);
}

static void assert_exact_capacity(struct arena *arena, struct span text, size_t size)
{
    size_t len;
    EXPECT(base58_decode_into(arena_alloc_uninitialized(arena, size), &len, size, text) &&
           len == size);
    EXPECT(!size ||
           !base58_decode_into(arena_alloc_uninitialized(arena, size - 1), &len, size - 1, text));
}

void fuzz_run_input(struct call *call, struct span input)
{
    struct arena *arena = call->arena;
    input.len = input.len < MAX_BYTES ? input.len : MAX_BYTES;
    struct span bytes, text = encode(arena, input);
    EXPECT(decode(&bytes, arena, text) && span_equal(bytes, input));
    assert_exact_capacity(arena, text, input.len);

    struct pubkey key;
    struct signature signature;
    bool is_valid = decode(&bytes, arena, input);
    EXPECT(!is_valid || span_equal(encode(arena, bytes), input));
    EXPECT(signature_parse(&signature, input) == (is_valid && bytes.len == SIGNATURE_BYTES));
    bool is_key = pubkey_parse(&key, input);
    EXPECT(is_key == (is_valid && bytes.len == PUBKEY_BYTES));
    EXPECT(!is_key || span_equals_string(input, pubkey_to_string(arena, &key)));
}

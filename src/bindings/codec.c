/* The codec module: bytes as text and back, SHA-256, and Ed25519 signature checks. */
#include "base/base58.h"
#include "base/encoding.h"
#include "bindings/support/secret.h"
#include "solana/key.h"
#include <sodium.h>

/* Raises `invalid`, because the input usually comes from the caller. Argument 2 is its name. */
MAY_RAISE static int raise_decode_error(lua_State *L, const char *expected)
{
    return binding_fail(L, ERROR_INVALID, "%s must be %s", luaL_optstring(L, 2, "The text"),
                        expected);
}

/* Returns argument 1, after reserving twice its size from the memory budget. */
MAY_RAISE static struct span check_input(lua_State *L)
{
    struct span input = secret_check_bytes(L, 1);
    if (!arena_reserve(binding_get_call(L)->arena, input.len * 2)) {
        call_fail_busy(binding_get_call(L));
        binding_raise(L);
    }
    return input;
}

MAY_RAISE static int push_encoded(lua_State *L, void (*append)(struct buffer *, struct span))
{
    struct buffer text = {.arena = binding_get_call(L)->arena};
    append(&text, check_input(L));
    return secret_push_derived(L, buffer_to_span(&text), 1);
}

MAY_RAISE static int push_decoded(lua_State *L,
                                  bool (*read)(struct span *, struct arena *, struct span),
                                  const char *expected)
{
    struct span bytes;
    return read(&bytes, binding_get_call(L)->arena, check_input(L))
               ? secret_push_derived(L, bytes, 1)
               : raise_decode_error(L, expected);
}

MAY_RAISE static int l_base58_encode(lua_State *L)
{
    char text[BASE58_STRING_SIZE(BASE58_MAX_BYTES)];
    struct span bytes = secret_check_bytes(L, 1);
    luaL_argcheck(L, bytes.len <= BASE58_MAX_BYTES, 1, "base58 takes at most 10240 bytes");
    return secret_push_derived(L, (struct span){text, base58_encode(text, bytes)}, 1);
}

MAY_RAISE static int l_base58_decode(lua_State *L)
{
    uint8_t bytes[BASE58_MAX_BYTES];
    size_t len;
    if (!base58_decode_into(bytes, &len, sizeof bytes, secret_check_bytes(L, 1)))
        return raise_decode_error(L, "base58, of at most 10240 bytes");
    return secret_push_derived(L, (struct span){(const char *)bytes, len}, 1);
}

MAY_RAISE static int l_base64_encode(lua_State *L)
{
    return push_encoded(L, base64_append);
}

MAY_RAISE static int l_base64_decode(lua_State *L)
{
    return push_decoded(L, base64_decode, "base64, with its padding");
}

MAY_RAISE static int l_hex_encode(lua_State *L)
{
    return push_encoded(L, hex_append);
}

MAY_RAISE static int l_hex_decode(lua_State *L)
{
    return push_decoded(L, hex_decode, "hex: two digits for each byte, with no 0x");
}

MAY_RAISE static int l_sha256(lua_State *L) /* sha256(bytes) -> 32 bytes */
{
    struct span bytes = secret_check_bytes(L, 1);
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const uint8_t *)bytes.data, bytes.len);
    return secret_push_derived(L, (struct span){(const char *)digest, sizeof digest}, 1);
}

/* ed25519_verify(signature, message, key) -> boolean. Each argument is raw bytes. */
MAY_RAISE static int l_ed25519_verify(lua_State *L)
{
    struct span signature = binding_check_span(L, 1), message = binding_check_span(L, 2);
    struct span key = binding_check_span(L, 3);
    luaL_argcheck(L, key.len == PUBKEY_BYTES, 3, "a key is 32 bytes, not their base58");
    lua_pushboolean(L, signature.len == SIGNATURE_BYTES &&
                           signature_verify((const struct signature *)signature.data, message,
                                            pubkey_from_bytes(key.data)));
    return 1;
}

MAY_RAISE int module_codec(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"base58_encode", l_base58_encode},
        {"base58_decode", l_base58_decode},
        {"base64_encode", l_base64_encode},
        {"base64_decode", l_base64_decode},
        {"hex_encode", l_hex_encode},
        {"hex_decode", l_hex_decode},
        {"sha256", l_sha256},
        {"ed25519_verify", l_ed25519_verify},
        {},
    };
    return binding_new_module(L, functions);
}

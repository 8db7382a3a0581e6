/* The crypto module: HMAC, SHA-512 and random values, from libsodium. */
#include "bindings/support/secret.h"
#include "core/trace_context.h"
#include <sodium.h>

enum { MAX_RANDOM_BYTES = 65536 };

/* hmac(algorithm, key, data) -> bytes. A MAC does not reveal its key, so only secret `data` makes
 * it a secret. */
MAY_RAISE static int l_hmac(lua_State *L)
{
    struct span algorithm = binding_check_span(L, 1);
    struct span key = secret_check_bytes(L, 2), data = secret_check_bytes(L, 3);
    uint8_t bytes[crypto_auth_hmacsha512_BYTES];
    struct span mac = {(const char *)bytes, sizeof bytes};
    if (span_equals_string(algorithm, "sha256")) {
        crypto_auth_hmacsha256_state state;
        crypto_auth_hmacsha256_init(&state, (const uint8_t *)key.data, key.len);
        crypto_auth_hmacsha256_update(&state, (const uint8_t *)data.data, data.len);
        crypto_auth_hmacsha256_final(&state, bytes);
        mac.len = crypto_auth_hmacsha256_BYTES;
    } else if (span_equals_string(algorithm, "sha512")) {
        crypto_auth_hmacsha512_state state;
        crypto_auth_hmacsha512_init(&state, (const uint8_t *)key.data, key.len);
        crypto_auth_hmacsha512_update(&state, (const uint8_t *)data.data, data.len);
        crypto_auth_hmacsha512_final(&state, bytes);
    } else {
        return luaL_argerror(L, 1, "algorithm must be sha256 or sha512");
    }
    return secret_push_derived(L, mac, 3);
}

MAY_RAISE static int l_sha512(lua_State *L) /* sha512(bytes) -> 64 bytes */
{
    struct span bytes = secret_check_bytes(L, 1);
    uint8_t digest[crypto_hash_sha512_BYTES];
    crypto_hash_sha512(digest, (const uint8_t *)bytes.data, bytes.len);
    return secret_push_derived(L, (struct span){(const char *)digest, sizeof digest}, 1);
}

/* Every call starts from a snapshot of the loaded file, so random values count as I/O.
 */
MAY_RAISE static int l_random_bytes(lua_State *L) /* random_bytes(count) -> bytes */
{
    lua_Integer count = luaL_checkinteger(L, 1);
    luaL_argcheck(L, count >= 0 && count <= MAX_RANDOM_BYTES, 1, "count must be from 0 to 65536");
    char *bytes = arena_alloc(binding_check_io(L)->arena, (size_t)count + 1);
    randombytes_buf(bytes, (size_t)count);
    return binding_push_span(L, (struct span){bytes, (size_t)count});
}

MAY_RAISE static int l_uuid(lua_State *L)
{
    lua_pushstring(L, trace_generate_uuid(binding_check_io(L)->arena));
    return 1;
}

MAY_RAISE int module_crypto(lua_State *L)
{
    static const luaL_Reg functions[] = {{"hmac", l_hmac},
                                         {"sha512", l_sha512},
                                         {"random_bytes", l_random_bytes},
                                         {"uuid", l_uuid},
                                         {}};
    return binding_new_module(L, functions);
}

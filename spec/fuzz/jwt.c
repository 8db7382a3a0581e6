/* Fuzzes a JWT, and a JWK Set. An input of the form HEADER|CLAIMS|JWKS is encoded first, so that
 * mutations reach the JSON. */
#include "auth/jwt.h"
#include "auth/identity.h"
#include "base/string.h"
#include "support/fuzz.h"
#include <sodium.h>

static const char *encode_part(struct arena *arena, struct span bytes)
{
    size_t size = sodium_base64_encoded_len(bytes.len, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    return sodium_bin2base64(arena_alloc(arena, size), size,
                             (const uint8_t *)arena_copy(arena, bytes), bytes.len,
                             sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

static void check_token(struct arena *arena, struct span text, const struct jwk_set *keys)
{
    struct jwt jwt;
    const char *reason = jwt_parse(&jwt, arena, text);
    if (reason || (reason = jwt_check_claims(&jwt, arena, "issuer", "audience", 1000))) {
        fuzz_assert_printable(reason);
        return;
    }
    const char *name = identity_format_name(arena, jwt.claims);
    fuzz_assert_printable(name);
    EXPECT(strlen(name) < IDENTITY_NAME_SIZE && !strchr(name, '/') && jwt.expires_at_ms > 1000);
    EXPECT(!jwk_set_verify(keys, jwt.algorithm, jwt.key_id, jwt.signed_bytes, jwt.signature));
}

void fuzz_run_input(struct call *call, struct span input)
{
    struct arena *arena = call->arena;
    struct jwk_set keys = {};
    check_token(arena, input, &keys);
    struct span header = SPAN(""), claims = SPAN(""), document = input;
    string_split(&header, &document, '|');
    string_split(&claims, &document, '|');
    if (document.data && jwk_set_parse(&keys, fuzz_parse(arena, document)))
        EXPECT(keys.count <= JWK_MAX_KEY_COUNT);
    /* It has the length of an ES256 or EdDSA signature, and no key verifies it. */
    struct span signature =
        SPAN("0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcde\1");
    check_token(
        arena,
        span_from_string(arena_format(arena, "%s.%s.%s", encode_part(arena, header),
                                      encode_part(arena, claims), encode_part(arena, signature))),
        &keys);
    jwk_set_free(&keys);
}

/* Access tokens in the JWT format (RFC 7519, RFC 9068). Safe from any thread. */
#pragma once
#include "auth/jwk.h"

enum { JWT_MAX_BYTES = 8192 };

struct jwt {
    enum jwk_algorithm algorithm;
    const char *key_id; /* may be nullptr */
    struct span signed_bytes, signature;
    const cJSON *claims; /* an object */
    int64_t expires_at_ms;
};

/* Returns whether `credential` has the three parts of a signed JWT. */
bool jwt_has_format(const char *credential);

/* These two functions return nullptr, or the reason for rejecting the token. Neither verifies its
 * signature. */
[[nodiscard]] const char *jwt_parse(struct jwt *out, struct arena *arena, struct span text);
/* Checks the issuer, audience, subject and times, and sets `jwt->expires_at_ms`. */
[[nodiscard]] const char *jwt_check_claims(struct jwt *jwt, struct arena *arena, const char *issuer,
                                           const char *audience, int64_t now_ms);

/* JSON Web Keys (RFC 7517) that verify RS256, ES256 or EdDSA signatures, through OpenSSL. */
#pragma once
#include "json/json.h"

enum jwk_algorithm { JWK_RS256, JWK_ES256, JWK_EDDSA, JWK_ALGORITHM_COUNT };
enum { JWK_MAX_KEY_COUNT = 64 };

/* Zeroed, it is empty. Many threads may verify with one set. */
struct jwk_set {
    struct arena arena;
    struct jwk *keys;
    size_t count;
};

/* Returns the algorithm for the `alg` value `name`, or -1 if it is nullptr or unsupported. */
int jwk_find_algorithm(const char *name);

/* Fills the empty `set` with the first JWK_MAX_KEY_COUNT usable keys of `document`. Skips a key
 * that is malformed, weak or for another use. Returns false if `document` is not a JWK Set. */
[[nodiscard]] bool jwk_set_parse(struct jwk_set *set, const cJSON *document);
void jwk_set_free(struct jwk_set *set);

/* Returns whether a key of `set` for `algorithm` made `signature`. If `key_id` is not nullptr, the
 * key must have that id. */
[[nodiscard]] bool jwk_set_verify(const struct jwk_set *set, enum jwk_algorithm algorithm,
                                  const char *key_id, struct span message, struct span signature);

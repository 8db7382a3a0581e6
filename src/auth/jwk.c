#include "auth/jwk.h"
#include "base/encoding.h"
#include "core/caller.h"
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>

enum { MIN_RSA_BITS = 2048, MAX_RSA_BITS = 8192, P256_BYTES = 32, MAX_P256_DER_BYTES = 72 };

struct jwk {
    const char *id; /* may be nullptr */
    enum jwk_algorithm algorithm;
    EVP_PKEY *key;
};

int jwk_find_algorithm(const char *name)
{
    /* RFC 9864 renames EdDSA on this curve. */
    static const char *const names[] = {"RS256", "ES256", "EdDSA", "Ed25519"};
    int index = find_name_index(names, COUNT(names), name);
    return index > JWK_EDDSA ? JWK_EDDSA : index;
}

/* Returns the bytes of the base64url member `name`, which are empty if it is absent or invalid. */
static struct span decode_member(struct arena *arena, const cJSON *jwk, const char *name)
{
    struct span bytes, text = span_from_string(json_get_string(jwk, name));
    /* Some issuers add padding, which RFC 7518 omits. */
    while (span_ends_with(text, "="))
        text.len--;
    return text.len && base64url_decode(&bytes, arena, text) ? bytes : SPAN("");
}

static BIGNUM *create_number(struct span bytes)
{
    return BN_bin2bn((const uint8_t *)bytes.data, (int)bytes.len, nullptr);
}

static EVP_PKEY *import_public_key(const char *type, OSSL_PARAM *parameters)
{
    EVP_PKEY *key = nullptr;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr);
    if (context && parameters && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
    EVP_PKEY_CTX_free(context);
    return key;
}

static EVP_PKEY *import_rsa_key(struct arena *arena, const cJSON *jwk)
{
    BIGNUM *modulus = create_number(decode_member(arena, jwk, "n"));
    BIGNUM *exponent = create_number(decode_member(arena, jwk, "e"));
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    OSSL_PARAM *parameters = nullptr;
    /* With an exponent of 1, anyone could sign. */
    if (modulus && exponent && builder && BN_num_bits(modulus) >= MIN_RSA_BITS &&
        BN_num_bits(modulus) <= MAX_RSA_BITS && BN_num_bits(exponent) > 1 &&
        BN_num_bits(exponent) <= 64 &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus) &&
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent))
        parameters = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY *key = import_public_key("RSA", parameters);
    OSSL_PARAM_free(parameters);
    OSSL_PARAM_BLD_free(builder);
    BN_free(exponent);
    BN_free(modulus);
    return key;
}

static EVP_PKEY *import_p256_key(struct arena *arena, const cJSON *jwk)
{
    struct span x = decode_member(arena, jwk, "x"), y = decode_member(arena, jwk, "y");
    uint8_t point[1 + 2 * P256_BYTES] = {POINT_CONVERSION_UNCOMPRESSED};
    char group[] = "P-256";
    if (!json_member_equals(jwk, "crv", group) || x.len != P256_BYTES || y.len != P256_BYTES)
        return nullptr;
    memcpy(mempcpy(point + 1, x.data, x.len), y.data, y.len);
    return import_public_key(
        "EC", (OSSL_PARAM[]){OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group, 0),
                             OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point, sizeof point),
                             OSSL_PARAM_END});
}

static EVP_PKEY *import_ed25519_key(struct arena *arena, const cJSON *jwk)
{
    struct span x = decode_member(arena, jwk, "x");
    return json_member_equals(jwk, "crv", "Ed25519")
               ? EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, (const uint8_t *)x.data,
                                             x.len)
               : nullptr;
}

static bool is_for_verification(const cJSON *jwk, int algorithm)
{
    bool may_verify = !json_get(jwk, "key_ops");
    JSON_FOR_EACH (operation, json_get(jwk, "key_ops"))
        may_verify |= json_string_equals(operation, "verify");
    return may_verify && (!json_get(jwk, "use") || json_member_equals(jwk, "use", "sig")) &&
           (!json_get(jwk, "alg") || jwk_find_algorithm(json_get_string(jwk, "alg")) == algorithm);
}

bool jwk_set_parse(struct jwk_set *set, const cJSON *document)
{
    static const char *const key_types[JWK_ALGORITHM_COUNT] = {"RSA", "EC", "OKP"};
    static EVP_PKEY *(*const importers[JWK_ALGORITHM_COUNT])(struct arena *, const cJSON *) = {
        import_rsa_key, import_p256_key, import_ed25519_key};
    const cJSON *keys = json_get(document, "keys");
    if (!cJSON_IsArray(keys))
        return false;
    JSON_FOR_EACH (jwk, keys) {
        int algorithm = find_name_index(key_types, COUNT(key_types), json_get_string(jwk, "kty"));
        if (algorithm < 0 || !is_for_verification(jwk, algorithm) ||
            set->count == JWK_MAX_KEY_COUNT)
            continue;
        EVP_PKEY *key = importers[algorithm](&set->arena, jwk);
        const char *id = arena_copy_string(&set->arena, json_get_string(jwk, "kid"));
        if (key)
            ARENA_PUSH(&set->arena, set->keys, set->count) =
                (struct jwk){id, (enum jwk_algorithm)algorithm, key};
    }
    ERR_clear_error(); /* libcurl reads the same per-thread queue */
    return true;
}

void jwk_set_free(struct jwk_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        EVP_PKEY_free(set->keys[i].key);
    arena_free(&set->arena);
    *set = (struct jwk_set){};
}

/* Converts the JWS form of an ES256 `signature`, r and s, to DER. The result is empty on failure.
 */
static struct span encode_der(uint8_t out[MAX_P256_DER_BYTES], struct span signature)
{
    if (signature.len != 2 * (size_t)P256_BYTES)
        return SPAN("");
    ECDSA_SIG *pair = ECDSA_SIG_new();
    BIGNUM *r = create_number((struct span){signature.data, P256_BYTES});
    BIGNUM *s = create_number(span_skip(signature, P256_BYTES));
    uint8_t *end = out;
    if (pair && ECDSA_SIG_set0(pair, r, s)) {
        i2d_ECDSA_SIG(pair, &end);
    } else {
        BN_free(r);
        BN_free(s);
    }
    ECDSA_SIG_free(pair);
    return span_from_range((const char *)out, (const char *)end);
}

static bool verify_with_key(const struct jwk *jwk, struct span message, struct span signature)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    const char *digest = jwk->algorithm == JWK_EDDSA ? nullptr : "SHA256";
    bool is_valid = context &&
                    EVP_DigestVerifyInit_ex(context, nullptr, digest, nullptr, nullptr, jwk->key,
                                            nullptr) == 1 &&
                    EVP_DigestVerify(context, (const uint8_t *)signature.data, signature.len,
                                     (const uint8_t *)message.data, message.len) == 1;
    EVP_MD_CTX_free(context);
    return is_valid;
}

bool jwk_set_verify(const struct jwk_set *set, enum jwk_algorithm algorithm, const char *key_id,
                    struct span message, struct span signature)
{
    uint8_t der[MAX_P256_DER_BYTES];
    if (algorithm == JWK_ES256)
        signature = encode_der(der, signature);
    bool is_valid = false;
    for (size_t i = 0; i < set->count && !is_valid; i++) {
        const struct jwk *jwk = &set->keys[i];
        is_valid = jwk->algorithm == algorithm &&
                   (!key_id || (jwk->id && strcmp(jwk->id, key_id) == 0)) &&
                   verify_with_key(jwk, message, signature);
    }
    ERR_clear_error();
    return is_valid;
}

#include "solana/key.h"
#include "base/base58.h"
#include <sodium.h>

static bool decode_fixed_size(uint8_t *out, size_t size, struct span text)
{
    size_t len;
    return base58_decode_into(out, &len, size, text) && len == size;
}

bool pubkey_parse(struct pubkey *out, struct span text)
{
    return decode_fixed_size(out->bytes, PUBKEY_BYTES, text);
}

bool pubkey_from_json(struct pubkey *out, const cJSON *node)
{
    return cJSON_IsString(node) && pubkey_parse(out, span_from_string(node->valuestring));
}

bool pubkey_parse_argument(struct pubkey *out, struct call *call, const char *name,
                           struct span text)
{
    /* The message omits `text`, because an invalid address is often a private key. */
    return pubkey_parse(out, text) ||
           call_fail(call, ERROR_INVALID, "%s must be a Solana address: 32 bytes in base58", name);
}

char *pubkey_format(char out[PUBKEY_STRING_SIZE], const struct pubkey *key)
{
    base58_encode(out, pubkey_to_span(key));
    return out;
}

char *pubkey_to_string(struct arena *arena, const struct pubkey *key)
{
    return pubkey_format(arena_alloc_uninitialized(arena, PUBKEY_STRING_SIZE), key);
}

cJSON *pubkey_to_json(struct arena *arena, const struct pubkey *key)
{
    char text[PUBKEY_STRING_SIZE];
    return json_new_string(arena, pubkey_format(text, key));
}

bool signature_parse(struct signature *out, struct span text)
{
    return decode_fixed_size(out->bytes, SIGNATURE_BYTES, text);
}

char *signature_to_string(struct arena *arena, const struct signature *signature)
{
    char *text = arena_alloc_uninitialized(arena, SIGNATURE_STRING_SIZE);
    base58_encode(text, (struct span){(const char *)signature->bytes, SIGNATURE_BYTES});
    return text;
}

bool signature_is_blank(const struct signature *signature)
{
    static const struct signature blank;
    return memcmp(signature, &blank, sizeof blank) == 0;
}

bool signature_verify(const struct signature *signature, struct span message,
                      const struct pubkey *signer)
{
    return crypto_sign_verify_detached(signature->bytes, (const uint8_t *)message.data, message.len,
                                       signer->bytes) == 0;
}

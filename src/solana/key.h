/* Public keys and signatures. Safe from any thread. */
#pragma once
#include "core/call.h"
#include "json/json.h"

enum {
    PUBKEY_BYTES = 32,
    PUBKEY_STRING_SIZE = 45,
    SIGNATURE_BYTES = 64,
    SIGNATURE_STRING_SIZE = 89
};
#define PUBKEY_PATTERN "^[1-9A-HJ-NP-Za-km-z]{32,44}$"

/* Also represents a blockhash or a genesis hash, which have the same encoding. */
struct pubkey {
    uint8_t bytes[PUBKEY_BYTES];
};

struct signature {
    uint8_t bytes[SIGNATURE_BYTES];
};

static inline struct span pubkey_to_span(const struct pubkey *key)
{
    return (struct span){(const char *)key->bytes, PUBKEY_BYTES};
}

static inline bool pubkey_equal(const struct pubkey *a, const struct pubkey *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Returns the 32 bytes at `bytes` as a key. They need no alignment. */
static inline const struct pubkey *pubkey_from_bytes(const void *bytes)
{
    return bytes;
}

/* Returns false unless `text` is base58 for exactly 32 bytes. `text.data` may be nullptr. */
[[nodiscard]] bool pubkey_parse(struct pubkey *out, struct span text);
/* Parses a JSON string as a key. `node` may be nullptr. */
[[nodiscard]] bool pubkey_from_json(struct pubkey *out, const cJSON *node);
/* Parses the argument `name`. Fails `call` as `invalid` if `text` is not a key. */
[[nodiscard]] bool pubkey_parse_argument(struct pubkey *out, struct call *call, const char *name,
                                         struct span text);
/* Writes `key` in base58. Returns `out`. */
char *pubkey_format(char out[PUBKEY_STRING_SIZE], const struct pubkey *key);
char *pubkey_to_string(struct arena *arena, const struct pubkey *key);
cJSON *pubkey_to_json(struct arena *arena, const struct pubkey *key);

[[nodiscard]] bool signature_parse(struct signature *out, struct span text);
char *signature_to_string(struct arena *arena, const struct signature *signature);
/* Returns whether `signature` is all zeros, as in an unsigned transaction. */
bool signature_is_blank(const struct signature *signature);
/* Verifies an Ed25519 signature, as strictly as a validator does. */
[[nodiscard]] bool signature_verify(const struct signature *signature, struct span message,
                                    const struct pubkey *signer);

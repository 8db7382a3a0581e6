/* A Solana CLI key file: a JSON array of 64 bytes, the seed and then the public key. */
#pragma once
#include "solana/key.h"

struct keypair {
    uint8_t seed[32];
    struct pubkey address;
};

/* Returns nullptr, or an error message that quotes no file content. Leaves no copy of the key
 * except `out`, which keypair_wipe clears. */
[[nodiscard]] const char *keypair_read(struct keypair *out, const char *path);
void keypair_sign(struct signature *out, const struct keypair *keypair, struct span message);
void keypair_wipe(struct keypair *keypair);

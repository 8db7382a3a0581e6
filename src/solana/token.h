/* Mints and token accounts of both token programs. Decoded values point into `data`, and an unset
 * authority is nullptr. Safe from any thread. */
#pragma once
#include "solana/key.h"

struct mint {
    const struct pubkey *authority, *freeze_authority;
    uint64_t supply;
    uint8_t decimals;
    struct span extensions; /* see token_extension.h */
};

struct token_account {
    const struct pubkey *mint, *owner, *delegate, *close_authority;
    uint64_t amount, delegated_amount;
    bool is_frozen, is_native;
    struct span extensions;
};

/* `program` is the account's owner. Returns false unless `data` is an initialized account of the
 * requested type. */
[[nodiscard]] bool token_decode_mint(struct mint *out, const struct pubkey *program,
                                     struct span data);
[[nodiscard]] bool token_decode_account(struct token_account *out, const struct pubkey *program,
                                        struct span data);

/* The token accounts that a wallet owns. */
#pragma once
#include "solana/rpc/account.h"
#include "solana/token.h"

struct owned_token_account {
    struct pubkey address, program;
    struct token_account token;
};

/* Fetches the token accounts of `owner` under both token programs, or only those of `mint` if it is
 * not nullptr; that mint must exist. Sorts by mint and then address, for stable pagination. */
[[nodiscard]] bool token_accounts_fetch(struct owned_token_account **out, size_t *count,
                                        struct call *call, const struct pubkey *owner,
                                        const struct pubkey *mint);

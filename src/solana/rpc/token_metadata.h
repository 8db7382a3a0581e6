/* Fetches the accounts that identify a token. */
#pragma once
#include "solana/rpc/account.h"
#include "solana/token_identity.h"

/* Identifies a token from the complete accounts `mint` and `metaplex`, which need not exist.
 * Returns false if it needs the cluster and that request fails. */
[[nodiscard]] bool token_metadata_read(struct token_identity *out, struct call *call,
                                       const struct account *mint, const struct account *metaplex);

/* Returns `2 * count` accounts with only their addresses: `mints`, then their Metaplex accounts. */
struct account *token_metadata_list_accounts(struct arena *arena, const struct pubkey *mints,
                                             size_t count);

/* Fetches `mints` with their metadata in one round trip, and fills `out[i]` and `accounts[i]` for
 * `mints[i]`. `accounts` may be nullptr. */
[[nodiscard]] bool token_metadata_fetch(struct token_identity *out, struct account *accounts,
                                        struct call *call, const struct pubkey *mints,
                                        size_t count);

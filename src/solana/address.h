/* Address derivation. No allocation; safe from any thread. */
#pragma once
#include "solana/key.h"

/* The bump is a sixteenth seed. */
enum { PDA_MAX_SEEDS = 15, SEED_MAX_BYTES = 32 };

/* Returns whether `address` is on the Ed25519 curve, and so may have a private key. */
bool address_is_on_curve(const struct pubkey *address);

/* Finds the program-derived address with the highest bump. Returns false if `seed_count` exceeds
 * PDA_MAX_SEEDS or a seed exceeds SEED_MAX_BYTES. `bump` may be nullptr. */
[[nodiscard]] bool address_find_pda(struct pubkey *out, uint8_t *bump, const struct pubkey *program,
                                    const struct span *seeds, size_t seed_count);
/* Derives an address as CreateAccountWithSeed does. Returns false if `seed` exceeds SEED_MAX_BYTES,
 * or `owner` ends with the PDA marker. */
[[nodiscard]] bool address_derive_with_seed(struct pubkey *out, const struct pubkey *base,
                                            struct span seed, const struct pubkey *owner);
/* Derives the associated token account. `program` is the token program that owns `mint`. */
void address_derive_token_account(struct pubkey *out, const struct pubkey *owner,
                                  const struct pubkey *mint, const struct pubkey *program);

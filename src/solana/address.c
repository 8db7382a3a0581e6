#include "solana/address.h"
#include "solana/programs.h"
#include <sodium.h>
#include <stdlib.h>

#define PDA_MARKER "ProgramDerivedAddress"

/* Point addition only decompresses the point, which is Solana's test.
 * crypto_core_ed25519_is_valid_point also requires the prime-order subgroup. */
bool address_is_on_curve(const struct pubkey *address)
{
    static const uint8_t identity[crypto_core_ed25519_BYTES] = {1};
    uint8_t sum[crypto_core_ed25519_BYTES];
    return crypto_core_ed25519_add(sum, address->bytes, identity) == 0;
}

static void update_hash(crypto_hash_sha256_state *hash, struct span bytes)
{
    crypto_hash_sha256_update(hash, (const uint8_t *)bytes.data, bytes.len);
}

bool address_find_pda(struct pubkey *out, uint8_t *bump, const struct pubkey *program,
                      const struct span *seeds, size_t seed_count)
{
    crypto_hash_sha256_state seeds_hash;
    crypto_hash_sha256_init(&seeds_hash);
    if (seed_count > PDA_MAX_SEEDS)
        return false;
    for (size_t i = 0; i < seed_count; i++) {
        if (seeds[i].len > SEED_MAX_BYTES)
            return false;
        update_hash(&seeds_hash, seeds[i]);
    }
    for (uint8_t candidate_bump = UINT8_MAX; candidate_bump; candidate_bump--) {
        struct pubkey candidate;
        crypto_hash_sha256_state hash = seeds_hash;
        crypto_hash_sha256_update(&hash, &candidate_bump, 1);
        update_hash(&hash, pubkey_to_span(program));
        update_hash(&hash, SPAN(PDA_MARKER));
        crypto_hash_sha256_final(&hash, candidate.bytes);
        if (address_is_on_curve(&candidate))
            continue;
        *out = candidate;
        if (bump)
            *bump = candidate_bump;
        return true;
    }
    return false;
}

bool address_derive_with_seed(struct pubkey *out, const struct pubkey *base, struct span seed,
                              const struct pubkey *owner)
{
    if (seed.len > SEED_MAX_BYTES || span_ends_with(pubkey_to_span(owner), PDA_MARKER))
        return false;
    crypto_hash_sha256_state hash;
    crypto_hash_sha256_init(&hash);
    update_hash(&hash, pubkey_to_span(base));
    update_hash(&hash, seed);
    update_hash(&hash, pubkey_to_span(owner));
    crypto_hash_sha256_final(&hash, out->bytes);
    return true;
}

void address_derive_token_account(struct pubkey *out, const struct pubkey *owner,
                                  const struct pubkey *mint, const struct pubkey *program)
{
    struct span seeds[] = {pubkey_to_span(owner), pubkey_to_span(program), pubkey_to_span(mint)};
    /* Fails only if 255 consecutive hashes are on the curve. */
    if (!address_find_pda(out, nullptr, &associated_token_program, seeds, COUNT(seeds)))
        abort();
}

/* The name and symbol of a token. Safe from any thread. */
#pragma once
#include "solana/cluster.h"

/* Each string is safe to display, and nullptr if it is unknown. */
struct token_identity {
    const char *name, *symbol;
    /* The mint is recognized by its address. Otherwise `name` and `symbol` are the issuer's claim.
     */
    bool is_canonical;
    const char *imitated_symbol; /* of the canonical token that the claim resembles */
    const char *warning;         /* a sentence, if `imitated_symbol` is set */
};

/* The owner and complete data of an account. Both are zero if it does not exist. */
struct token_identity_source {
    struct pubkey owner;
    struct span data;
};

void token_identity_derive_metaplex_address(struct pubkey *out, const struct pubkey *mint);
/* Returns whether the identity of `mint` depends on the cluster. */
bool token_identity_needs_cluster(const struct pubkey *mint);
/* Identifies `mint`. `cluster` may be nullptr unless token_identity_needs_cluster is true. */
struct token_identity token_identity_decode(struct arena *arena, const struct cluster *cluster,
                                            const struct pubkey *mint,
                                            struct token_identity_source mint_account,
                                            struct token_identity_source metaplex_account);
/* Returns {name?, symbol?, identity?: "canonical" or "issuer_claim", imitates?, warning?}. */
cJSON *token_identity_to_json(struct arena *arena, const struct token_identity *identity);

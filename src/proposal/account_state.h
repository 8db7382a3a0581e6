/* Decodes an account of a built-in program, and lists who controls it. No I/O. */
#pragma once
#include "solana/rpc/account.h"
#include "solana/token.h"

struct authority {
    const char *kind;       /* such as "mintAuthority"; unique within an account */
    const char *name;       /* such as "mint authority" */
    const char *capability; /* completes "It can" */
    const struct pubkey *key;
};

enum account_type {
    ACCOUNT_OTHER, /* a wallet, a missing or uninitialized account, or one of another program */
    ACCOUNT_TOKEN,
    ACCOUNT_MINT,
    ACCOUNT_STAKE,
    ACCOUNT_NONCE,
    ACCOUNT_PROGRAM_BUFFER,
    ACCOUNT_PROGRAM_DATA,
    ACCOUNT_LOOKUP_TABLE,
};

struct account_state {
    const struct account *account;
    enum account_type type;
    const char *type_name; /* such as "stake account" */
    /* The members that do not apply to `type` are zeroed. */
    struct token_account tokens;
    struct mint mint;
    const cJSON *native; /* of a stake or nonce account, from native_decode_account */
    /* Who can withdraw its balance. If that is unknown, its own address. */
    const struct pubkey *holder;
    struct authority *authorities; /* those that are set */
    size_t authority_count;
};

struct account_state account_state_decode(struct arena *arena, const struct account *account);
/* Returns the key of the authority `kind`, or nullptr if it is not set. */
const struct pubkey *account_state_find_authority(const struct account_state *state,
                                                  const char *kind);
/* Returns the unsigned integer in the string `object[name]` of a decoded account, or 0. */
uint64_t account_state_get_number(const cJSON *object, const char *name);

/* Returns the rent-exempt minimum for `data_bytes` of data, or 0 for none. If `rent_sysvar` is
 * nullptr or invalid, it uses the highest rate that clusters have had. */
uint64_t account_state_compute_rent(const struct account *rent_sysvar, size_t data_bytes);
/* Returns the minimum balance of a wallet that is not empty, at the same rate. */
uint64_t account_state_compute_wallet_minimum(const struct account *rent_sysvar);

/* Compares two keys, each of which may be nullptr. */
static inline bool is_same_key(const struct pubkey *a, const struct pubkey *b)
{
    return a && b ? pubkey_equal(a, b) : a == b;
}

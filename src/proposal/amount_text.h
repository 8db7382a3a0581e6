/* Formats amounts for a signer. No I/O. */
#pragma once
#include "solana/rpc/simulate.h"

enum sign { SIGN_NONE, SIGN_PLUS, SIGN_MINUS };

struct token_amount {
    const char *text;
    const char *unscaled, *ui; /* for a scaled mint; `ui` is nullptr if its multiplier is invalid */
    bool is_interest_bearing;
};

/* Returns a string such as "−0.5 SOL". */
const char *format_signed_sol(struct arena *arena, enum sign sign, uint64_t lamports);
const char *format_sol(struct arena *arena, uint64_t lamports);

/* Formats `units` of the token of `change`, which is a token account or a mint, as a wallet
 * displays them at `unix_time`. An issuer's symbol is marked as unverified. */
struct token_amount format_tokens(struct arena *arena, const struct account_change *change,
                                  enum sign sign, uint64_t units, int64_t unix_time);
/* Returns whether the amounts of `change` are of a scaled or interest-bearing mint. */
bool has_scaled_mint(const struct account_change *change);

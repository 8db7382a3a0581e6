/* Token amounts as a wallet displays them: Token-2022's scaled and interest-bearing mints multiply
 * base units by a factor that depends on the time. `unix_time` is the Clock sysvar's
 * `unix_timestamp`, in seconds. No allocation; safe from any thread. */
#pragma once
#include "solana/amount.h"
#include "solana/token.h"
#include <float.h>

enum { UI_AMOUNT_STRING_SIZE = DBL_MAX_10_EXP + 1 + AMOUNT_STRING_SIZE };

/* Returns the factor that `mint` applies at `unix_time`: exactly 1 if it applies none, and NaN if
 * its extension is malformed or the factor is not a positive, finite number. */
double ui_amount_get_multiplier(const struct mint *mint, int64_t unix_time);

/* Formats `units` as Token-2022's AmountToUiAmount does, and exactly if the multiplier is 1.
 * Returns `out`, or nullptr if the multiplier is NaN or the result overflows a double. */
[[nodiscard]] char *ui_amount_format(char out[UI_AMOUNT_STRING_SIZE], const struct mint *mint,
                                     uint64_t units, int64_t unix_time);

/* Converts `ui_units`, a displayed amount times 10^decimals, to base units. Rounds down, so `*out`
 * is never displayed as more than `ui_units`, and may be 0. Returns false if the multiplier is NaN
 * or the result exceeds UINT64_MAX. */
[[nodiscard]] bool ui_amount_to_base_units(uint64_t *out, const struct mint *mint,
                                           uint64_t ui_units, int64_t unix_time);

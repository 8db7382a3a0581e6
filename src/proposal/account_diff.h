/* Describes to the signer how a transaction changes each account. No I/O. */
#pragma once
#include "proposal/warning.h"
#include "solana/rpc/simulate.h"

/* Appends to `list` one {kind, account, subject, text, yours, alarm} for each difference, with
 * {before, after} if it has values, and `mint` for a token account. `subject` and `text` are for
 * display. `alarm` marks a loss of control by `signer`, which is also appended to `warnings`.
 * `inexact` marks a difference that may include another transaction's, as `text` then states. An
 * amount of a scaled or interest-bearing mint has `uiAmount`, as a wallet displays it at
 * `unix_time`, and `unscaledAmount`; with `interestBearing`, `uiAmount` changes every second. */
void account_diff_append(cJSON *list, struct warning_list warnings, const struct pubkey *signer,
                         const struct account_change *change, int64_t unix_time);

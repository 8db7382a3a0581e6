/* A tool's bounds on the signer's balances: [{asset, maxDecrease} or {asset, minIncrease}], where
 * `asset` is "SOL" or a mint, and amounts are strings in base units. No I/O. Each function fails
 * `call` as `invalid`. */
#pragma once
#include "proposal/simulation.h"

/* Checks the syntax of `bounds`, which may be nullptr. */
[[nodiscard]] bool bounds_validate(struct call *call, const cJSON *bounds);

/* If `proposal` has bounds, checks that the successful `simulation` is within them, that no other
 * asset of the signer decreases, and that the signer loses control of nothing. SOL includes the
 * lamports of the signer's token accounts, and so wrapped SOL; it excludes an ordinary fee. */
[[nodiscard]] bool bounds_check(struct call *call, const struct proposal *proposal,
                                const struct simulation *simulation);

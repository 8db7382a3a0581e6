/* The limits of a caller's grant, checked against its usage. */
#pragma once
#include "journal/usage.h"
#include "json/json.h"

struct asset_amount {
    const char *asset; /* "SOL", or a mint's address */
    uint64_t units;
    unsigned decimals;
};

/* Fails as `forbidden` unless the grant of `call->caller` allows `amount` on top of `usage`. The
 * error's data is {asset, limit?, period?, requested, remaining?, availableAt?}, in whole tokens.
 */
[[nodiscard]] bool limits_check(struct call *call, const struct usage *usage,
                                const struct asset_amount *amount);

/* Returns [{asset, amount, period, remaining?, used?}] for the limits in `grant`, or nullptr if the
 * call has failed. `decimals` is {mint: decimals}; a mint that it lacks has `usedBaseUnits` in
 * place of `remaining` and `used`. */
cJSON *limits_describe(struct call *call, const char *caller_name, const cJSON *grant,
                       const cJSON *decimals);

/* Token amounts, exact to the base unit. No allocation; safe from any thread. */
#pragma once
#include "base/span.h"

/* A mint's `decimals` is one byte. */
enum { AMOUNT_MAX_DECIMALS = 255, AMOUNT_STRING_SIZE = AMOUNT_MAX_DECIMALS + 3 };
enum { SOL_DECIMALS = 9 };

/* Parses "1.5" with 9 decimals as 1500000000. Never rounds. Returns nullptr, or an error message to
 * append to the parameter's name: "has too many decimal places". */
[[nodiscard]] const char *amount_parse(uint64_t *out, struct span text, unsigned decimals);

/* The difference between two balances, which a signed 64-bit integer cannot hold. */
struct amount_change {
    bool is_decrease;
    uint64_t units;
};

static inline struct amount_change amount_compute_change(uint64_t before, uint64_t after)
{
    return (struct amount_change){after < before, after < before ? before - after : after - before};
}

/* Formats `units` as a decimal with no trailing zeros. Returns `out`. */
char *amount_format(char out[AMOUNT_STRING_SIZE], uint64_t units, unsigned decimals);

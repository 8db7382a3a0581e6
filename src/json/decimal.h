/* JSON numbers, compared exactly from their text. No allocation. */
#pragma once
#include "base/span.h"

/* The value 0.DIGITS times 10 to the power of `exponent`. */
struct decimal {
    const char *text;
    struct span digits; /* without leading or trailing zeros, so empty for 0; may contain a point */
    int64_t count;      /* of digits */
    int64_t exponent;
    bool negative;
};

enum { DECIMAL_MAX_DIVISOR_DIGITS = 19 };

/* Parses `text`, which must be a JSON number. An exponent is clamped to 10^18. */
struct decimal decimal_parse(const char *text);
int decimal_compare(const struct decimal *a, const struct decimal *b);
bool decimal_is_integer(const struct decimal *number);
/* Returns the magnitude of `number`, an integer in any notation, such as 9.7e1. Returns SIZE_MAX
 * from 10^18 up. */
size_t decimal_to_size(const struct decimal *number);
/* `divisor` must be nonzero, with at most DECIMAL_MAX_DIVISOR_DIGITS digits. */
bool decimal_is_multiple(const struct decimal *number, const struct decimal *divisor);

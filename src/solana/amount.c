#include "solana/amount.h"
#include "base/string.h"
#include <stdckdint.h>
#include <stdio.h>

static bool is_digits(struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
    return text.len > 0;
}

const char *amount_parse(uint64_t *out, struct span text, unsigned decimals)
{
    struct span integer_part = {}, fraction = text;
    string_split(&integer_part, &fraction, '.');
    if (!is_digits(integer_part) || (fraction.data && !is_digits(fraction)))
        return "is not a decimal number such as 1.5";
    while (fraction.len && fraction.data[fraction.len - 1] == '0')
        fraction.len--;
    if (fraction.len > decimals)
        return "has too many decimal places";

    uint64_t units = 0;
    bool is_in_range = string_to_unsigned(&units, integer_part);
    for (size_t index = 0; is_in_range && index < decimals; index++) {
        unsigned digit = index < fraction.len ? (unsigned)(fraction.data[index] - '0') : 0;
        is_in_range = !ckd_mul(&units, units, 10) && !ckd_add(&units, units, digit);
    }
    if (!is_in_range)
        return "is too large";
    *out = units;
    return nullptr;
}

char *amount_format(char out[AMOUNT_STRING_SIZE], uint64_t units, unsigned decimals)
{
    int digit_count =
        snprintf(out, AMOUNT_STRING_SIZE, "%0*ju", (int)decimals + 1, (uintmax_t)units);
    char *point = out + digit_count - decimals, *end = out + digit_count;
    memmove(point + 1, point, decimals);
    *point = '.';
    while (*end == '0')
        end--;
    end[end > point] = '\0';
    return out;
}

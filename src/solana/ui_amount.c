#include "solana/ui_amount.h"
#include "solana/byte_reader.h"
#include "solana/token_extension.h"
#include <math.h>
#include <stdio.h>

/* Token-2022 counts 365.24 days in a year. */
static constexpr double SECONDS_PER_YEAR = 31'556'736;
static constexpr double BASIS_POINTS = 10'000;

static double read_double(struct byte_reader *reader)
{
    uint64_t bits = byte_reader_read_le(reader, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double compute_growth(int16_t rate_basis_points, int64_t start_time, int64_t end_time)
{
    double rate_seconds = (double)(rate_basis_points * ((__int128)end_time - start_time));
    return exp(rate_seconds / SECONDS_PER_YEAR / BASIS_POINTS);
}

static double read_interest_multiplier(struct byte_reader *reader, int64_t unix_time)
{
    int64_t initialization_time = (int64_t)byte_reader_read_le(reader, 8);
    int16_t average_rate = (int16_t)byte_reader_read_le(reader, 2);
    int64_t update_time = (int64_t)byte_reader_read_le(reader, 8);
    int16_t current_rate = (int16_t)byte_reader_read_le(reader, 2);
    return compute_growth(average_rate, initialization_time, update_time) *
           compute_growth(current_rate, update_time, unix_time);
}

static double read_scaled_multiplier(struct byte_reader *reader, int64_t unix_time)
{
    double multiplier = read_double(reader);
    int64_t effective_time = (int64_t)byte_reader_read_le(reader, 8);
    double new_multiplier = read_double(reader);
    return unix_time >= effective_time ? new_multiplier : multiplier;
}

double ui_amount_get_multiplier(const struct mint *mint, int64_t unix_time)
{
    struct span interest = extension_find(mint->extensions, EXTENSION_INTEREST);
    struct byte_reader reader = {
        .remaining =
            interest.data ? interest : extension_find(mint->extensions, EXTENSION_SCALED_AMOUNT)};
    if (!reader.remaining.data)
        return 1;
    byte_reader_read(&reader, PUBKEY_BYTES); /* the authority */
    double multiplier = interest.data ? read_interest_multiplier(&reader, unix_time)
                                      : read_scaled_multiplier(&reader, unix_time);
    return !reader.truncated && isfinite(multiplier) && multiplier > 0 ? multiplier : NAN;
}

char *ui_amount_format(char out[UI_AMOUNT_STRING_SIZE], const struct mint *mint, uint64_t units,
                       int64_t unix_time)
{
    double multiplier = ui_amount_get_multiplier(mint, unix_time);
    if (multiplier == 1)
        return amount_format(out, units, mint->decimals);
    /* The operations are in Token-2022's order, so that the last digit is the same. */
    double divisor = __builtin_powi(10, mint->decimals);
    double value = extension_find(mint->extensions, EXTENSION_INTEREST).data
                       ? (double)units * (multiplier / divisor)
                       : trunc((double)units * multiplier) / divisor;
    if (!isfinite(value))
        return nullptr;
    char *last = out + snprintf(out, UI_AMOUNT_STRING_SIZE, "%#.*f", mint->decimals, value) - 1;
    while (*last == '0')
        last--;
    last[*last != '.'] = '\0';
    return out;
}

static bool is_displayed_above(const struct mint *mint, uint64_t units, uint64_t max_ui_units,
                               int64_t unix_time)
{
    char text[UI_AMOUNT_STRING_SIZE];
    uint64_t ui_units;
    return !ui_amount_format(text, mint, units, unix_time) ||
           amount_parse(&ui_units, span_from_string(text), mint->decimals) ||
           ui_units > max_ui_units;
}

bool ui_amount_to_base_units(uint64_t *out, const struct mint *mint, uint64_t ui_units,
                             int64_t unix_time)
{
    long double quotient = (long double)ui_units / ui_amount_get_multiplier(mint, unix_time);
    /* A multiplier such as 1.1 is inexact: 110 / 1.1 must be 100, although it is just below. */
    long double nearest = roundl(quotient);
    quotient = nearest - quotient <= quotient * DBL_EPSILON ? nearest : floorl(quotient);
    if (isnan(quotient) || quotient > UINT64_MAX)
        return false;
    /* Above 2^53, the displayed amount may be rounded up. Each step is about one ULP. */
    uint64_t units = (uint64_t)quotient;
    while (units && is_displayed_above(mint, units, ui_units, unix_time))
        units -= 1 + (units >> DBL_MANT_DIG);
    *out = units;
    return true;
}

#include "json/decimal.h"

static const int64_t MAX_EXPONENT = 1000000000000000000;

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static int64_t read_exponent(const char *cursor)
{
    bool negative = *cursor == '-';
    int64_t value = 0;
    for (cursor += !is_digit(*cursor); is_digit(*cursor); cursor++)
        value = value < MAX_EXPONENT / 10 ? value * 10 + (*cursor - '0') : MAX_EXPONENT;
    return negative ? -value : value;
}

struct decimal decimal_parse(const char *text)
{
    const char *cursor = text + (*text == '-'), *point = nullptr, *first = nullptr, *last = nullptr;
    for (; is_digit(*cursor) || *cursor == '.'; cursor++) {
        if (*cursor == '.') {
            point = cursor;
        } else if (*cursor != '0') {
            first = first ? first : cursor;
            last = cursor;
        }
    }
    if (!first)
        return (struct decimal){.text = text};
    point = point ? point : cursor;
    return (struct decimal){
        .text = text,
        .digits = span_from_range(first, last + 1),
        .count = last + 1 - first - (first < point && point < last),
        .exponent = point - first + (first > point) + (*cursor ? read_exponent(cursor + 1) : 0),
        .negative = *text == '-',
    };
}

static unsigned read_digit(const char **cursor)
{
    *cursor += **cursor == '.';
    return (unsigned)(*(*cursor)++ - '0');
}

static int compare_integers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_magnitudes(const struct decimal *a, const struct decimal *b)
{
    int result = compare_integers(a->exponent, b->exponent);
    const char *cursor_a = a->digits.data, *cursor_b = b->digits.data;
    for (int64_t i = 0; !result && i < a->count && i < b->count; i++)
        result = compare_integers(read_digit(&cursor_a), read_digit(&cursor_b));
    return result ? result : compare_integers(a->count, b->count);
}

static int get_sign(const struct decimal *number)
{
    return number->negative ? -1 : number->count > 0;
}

int decimal_compare(const struct decimal *a, const struct decimal *b)
{
    int sign = get_sign(a);
    return sign == get_sign(b) ? sign * compare_magnitudes(a, b)
                               : compare_integers(sign, get_sign(b));
}

bool decimal_is_integer(const struct decimal *number)
{
    return number->exponent >= number->count;
}

bool decimal_is_multiple(const struct decimal *number, const struct decimal *divisor)
{
    int64_t zero_count = (number->exponent - number->count) - (divisor->exponent - divisor->count);
    if (number->count == 0 || zero_count < 0)
        return number->count == 0;
    uint64_t modulus = 0;
    const char *cursor = divisor->digits.data;
    for (int64_t i = 0; i < divisor->count; i++)
        modulus = modulus * 10 + read_digit(&cursor);

    /* 64 zeros already supply every factor of 2 or 5 that the modulus can have. */
    int64_t digit_count = number->count + (zero_count < 64 ? zero_count : 64);
    unsigned __int128 remainder = 0;
    cursor = number->digits.data;
    for (int64_t i = 0; modulus && i < digit_count; i++)
        remainder = (remainder * 10 + (i < number->count ? read_digit(&cursor) : 0)) % modulus;
    return remainder == 0;
}

size_t decimal_to_size(const struct decimal *number)
{
    const char *cursor = number->digits.data;
    size_t value = number->exponent > 18 ? SIZE_MAX : 0;
    for (int64_t i = 0; number->exponent <= 18 && i < number->exponent; i++) {
        cursor += i < number->count && *cursor == '.';
        value = value * 10 + (i < number->count ? (size_t)(*cursor++ - '0') : 0);
    }
    return value;
}

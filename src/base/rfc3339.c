#include "base/rfc3339.h"
#include "base/string.h"

enum { DAY_S = 86400 };

/* Consumes one byte if it is in `choices`. */
static bool consume_byte(struct span *text, const char *choices)
{
    if (!text->len || !*text->data || !strchr(choices, *text->data))
        return false;
    *text = span_skip(*text, 1);
    return true;
}

static bool consume_number(int *out, struct span *text, size_t digit_count, uint64_t max)
{
    uint64_t value;
    if (text->len < digit_count ||
        !string_to_unsigned(&value, (struct span){text->data, digit_count}) || value > max)
        return false;
    *text = span_skip(*text, digit_count);
    *out = (int)value;
    return true;
}

static bool consume_date(struct timespec *out, struct span *text)
{
    int year, month, day;
    if (!consume_number(&year, text, 4, 9999) || !consume_byte(text, "-") ||
        !consume_number(&month, text, 2, 12) || !consume_byte(text, "-") ||
        !consume_number(&day, text, 2, 31))
        return false;
    struct tm fields = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *out = (struct timespec){.tv_sec = timegm(&fields)};
    return fields.tm_mon == month - 1; /* timegm carries an invalid day into another month */
}

/* Consumes "HH:MM". */
static bool consume_minutes(int *out, struct span *text)
{
    int hours, minutes;
    if (!consume_number(&hours, text, 2, 23) || !consume_byte(text, ":") ||
        !consume_number(&minutes, text, 2, 59))
        return false;
    *out = hours * 60 + minutes;
    return true;
}

static bool consume_fraction(long *nanoseconds, struct span *text)
{
    size_t initial_length = text->len;
    long scale = 1'000'000'000;
    for (int digit; consume_number(&digit, text, 1, 9);)
        *nanoseconds += digit * (scale /= 10);
    return text->len < initial_length;
}

bool rfc3339_parse_date(struct timespec *out, struct span text)
{
    return consume_date(out, &text) && !text.len;
}

bool rfc3339_parse_time(struct timespec *out, struct span text)
{
    int minutes, seconds, offset_minutes = 0;
    if (!consume_date(out, &text) || !consume_byte(&text, "Tt ") ||
        !consume_minutes(&minutes, &text) || !consume_byte(&text, ":") ||
        !consume_number(&seconds, &text, 2, 60) ||
        (consume_byte(&text, ".") && !consume_fraction(&out->tv_nsec, &text)))
        return false;
    int sign = span_starts_with(text, "-") ? -1 : 1;
    if (!consume_byte(&text, "Zz") &&
        !(consume_byte(&text, "+-") && consume_minutes(&offset_minutes, &text)))
        return false;
    out->tv_sec += (minutes - sign * offset_minutes) * 60 + seconds;
    return !text.len && (seconds < 60 || out->tv_sec % DAY_S == 0);
}

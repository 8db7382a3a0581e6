#include "schema/format.h"
#include "base/rfc3339.h"
#include "json/decimal.h"
#include <ctype.h>

static bool is_date(struct span text)
{
    return rfc3339_parse_date(&(struct timespec){}, text);
}

static bool is_date_time(struct span text)
{
    return rfc3339_parse_time(&(struct timespec){}, text);
}

/* Accepts the URL-safe alphabet too, which APIs that derive from Protocol Buffers use. */
static bool is_base64(struct span text)
{
    size_t length = text.len;
    while (length && text.len - length < 2 && text.data[length - 1] == '=')
        length--;
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text.data[i]) && !strchr("+/-_", text.data[i]))
            return false;
    return length < text.len ? text.len % 4 == 0 : length % 4 != 1;
}

static const struct schema_format formats[] = {
    {"date", "a date, such as 2026-03-01", .is_valid_string = is_date},
    {"date-time", "an RFC 3339 time, such as 2026-03-01T10:00:00Z",
     .is_valid_string = is_date_time},
    {"byte", "base64", .is_valid_string = is_base64},
    {"int32", "a signed 32-bit integer", nullptr, "-2147483648", "2147483647", true},
    {"int64", "a signed 64-bit integer", nullptr, "-9223372036854775808", "9223372036854775807",
     true},
    {"float", "a number within the range of a float", nullptr, "-3.4028235e38", "3.4028235e38",
     false},
    {"double", "a number within the range of a double", nullptr, "-1.7976931348623158e308",
     "1.7976931348623158e308", false},
};

const struct schema_format *schema_format_find(const char *name)
{
    for (size_t i = 0; i < COUNT(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return nullptr;
}

bool schema_format_accepts(const struct schema_format *format, const cJSON *value)
{
    if (cJSON_IsString(value))
        return !format->is_valid_string ||
               format->is_valid_string(span_from_string(value->valuestring));
    if (format->is_valid_string)
        return true;
    struct decimal number = decimal_parse(value->valuestring);
    struct decimal minimum = decimal_parse(format->minimum),
                   maximum = decimal_parse(format->maximum);
    return (!format->is_integer || decimal_is_integer(&number)) &&
           decimal_compare(&number, &minimum) >= 0 && decimal_compare(&number, &maximum) <= 0;
}

#include "idl/integer.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "limbs are copied as they lie");

/* One extra limb detects overflow. */
enum { LIMBS = INTEGER_MAX_BYTES / 8 + 1, CHUNK_DIGITS = 19, MAX_DIGITS = 78 };
constexpr uint64_t CHUNK = 10'000'000'000'000'000'000U;

static void negate_limbs(uint64_t limbs[LIMBS])
{
    bool carry = true;
    for (size_t i = 0; i < LIMBS; i++) {
        limbs[i] = ~limbs[i] + carry;
        carry &= limbs[i] == 0;
    }
}

/* Returns the remainder. */
static uint64_t divide_by_chunk(uint64_t *limbs, size_t count)
{
    uint64_t remainder = 0;
    while (count--) {
        unsigned __int128 part = (unsigned __int128)remainder << 64 | limbs[count];
        limbs[count] = (uint64_t)(part / CHUNK);
        remainder = (uint64_t)part - limbs[count] * CHUNK;
    }
    return remainder;
}

void integer_append_decimal(struct buffer *out, struct span bytes, bool is_signed)
{
    uint64_t limbs[LIMBS];
    bool is_negative = is_signed && (bytes.data[bytes.len - 1] & 0x80);
    memset(limbs, is_negative ? 0xFF : 0, sizeof limbs);
    memcpy(limbs, bytes.data, bytes.len);
    if (is_negative) {
        negate_limbs(limbs);
        buffer_append_byte(out, '-');
    }
    char digits[MAX_DIGITS], *end = digits + sizeof digits, *start = end;
    for (size_t count = LIMBS; count > 1;) {
        if (!limbs[count - 1]) {
            count--;
            continue;
        }
        uint64_t chunk = divide_by_chunk(limbs, count);
        for (int i = 0; i < CHUNK_DIGITS; i++, chunk /= 10)
            *--start = (char)('0' + chunk % 10);
    }
    buffer_append_unsigned(out, limbs[0]);
    buffer_append(out, span_from_range(start, end));
}

bool integer_append_bytes(struct buffer *out, struct span text, size_t size, bool is_signed)
{
    bool is_negative = span_starts_with(text, "-");
    text = span_skip(text, is_negative);
    if (!text.len || text.len > MAX_DIGITS || (text.len > 1 && *text.data == '0') ||
        (is_negative && (!is_signed || *text.data == '0')))
        return false;
    uint64_t limbs[LIMBS] = {};
    for (size_t offset = 0; offset < text.len; offset++) {
        unsigned __int128 carry = (uint8_t)(text.data[offset] - '0');
        if (carry > 9)
            return false;
        for (size_t i = 0; i < LIMBS; i++, carry >>= 64) {
            carry += (unsigned __int128)limbs[i] * 10;
            limbs[i] = (uint64_t)carry;
        }
    }
    if (is_negative)
        negate_limbs(limbs);
    const uint8_t *bytes = (const uint8_t *)limbs;
    for (size_t i = size; i < sizeof limbs; i++)
        if (bytes[i] != (is_negative ? 0xFF : 0))
            return false;
    if (is_signed && bytes[size - 1] >> 7 != is_negative)
        return false;
    buffer_append(out, (struct span){(const char *)bytes, size});
    return true;
}

const char *integer_format_range(struct arena *arena, size_t size, bool is_signed)
{
    struct buffer text = {.arena = arena};
    char min[INTEGER_MAX_BYTES] = {}, max[INTEGER_MAX_BYTES];
    memset(max, 0xFF, size);
    if (is_signed) {
        min[size - 1] = (char)0x80;
        max[size - 1] = 0x7F;
    }
    integer_append_decimal(&text, (struct span){min, size}, is_signed);
    buffer_append_string(&text, " to ");
    integer_append_decimal(&text, (struct span){max, size}, is_signed);
    return buffer_to_span(&text).data;
}

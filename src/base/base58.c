/* Encoding and decoding convert between limbs of four bytes and limbs of five digits, which takes a
 * twentieth of the steps of a conversion by single bytes and digits. */
#include "base/base58.h"

enum { LIMB_BYTES = 4, LIMB_DIGITS = 5, DIGIT_LIMB = 58 * 58 * 58 * 58 * 58 };

static const char alphabet[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";

/* The value of each digit plus 1; 0 marks an invalid digit. */
static const uint8_t digit_values[256] = {
    ['1'] = 1,  2,  3,  4,  5,  6,  7,  8,  9,                      //
    ['A'] = 10, 11, 12, 13, 14, 15, 16, 17,                         //
    ['J'] = 18, 19, 20, 21, 22,                                     //
    ['P'] = 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33,             //
    ['a'] = 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44,             //
    ['m'] = 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, //
};

static size_t count_leading(struct span text, char byte)
{
    size_t count = 0;
    while (count < text.len && text.data[count] == byte)
        count++;
    return count;
}

/* Multiplies the little-endian number in `limbs` by `factor` and adds `carry`. Returns the new limb
 * count. Inlined, so that the division by `base` compiles to a multiplication. */
static inline size_t multiply_add(uint32_t *limbs, size_t count, uint64_t base, uint64_t factor,
                                  uint64_t carry)
{
    for (size_t i = 0; i < count; i++) {
        carry += limbs[i] * factor;
        limbs[i] = (uint32_t)(carry % base);
        carry /= base;
    }
    for (; carry; carry /= base)
        limbs[count++] = (uint32_t)(carry % base);
    return count;
}

/* Returns the digit count in `base` of the number in `limbs`, which have `width` digits each. */
static inline size_t count_digits(const uint32_t *limbs, size_t count, unsigned base, size_t width)
{
    size_t digits = count ? (count - 1) * width : 0;
    for (uint32_t top_limb = count ? limbs[count - 1] : 0; top_limb; top_limb /= base)
        digits++;
    return digits;
}

size_t base58_encode(char *out, struct span bytes)
{
    uint32_t limbs[BASE58_STRING_SIZE(BASE58_MAX_BYTES) / LIMB_DIGITS + 1];
    size_t zero_count = count_leading(bytes, '\0'), count = 0;
    for (size_t offset = zero_count; offset < bytes.len;) {
        uint64_t word = 0;
        do
            word = word << 8 | (uint8_t)bytes.data[offset++];
        while ((bytes.len - offset) % LIMB_BYTES);
        count = multiply_add(limbs, count, DIGIT_LIMB, 1ULL << 32, word);
    }

    size_t len = zero_count + count_digits(limbs, count, 58, LIMB_DIGITS), offset = len;
    for (size_t i = 0; i < count; i++)
        for (uint32_t limb = limbs[i], remaining = LIMB_DIGITS; remaining && offset > zero_count;
             remaining--, limb /= 58)
            out[--offset] = alphabet[limb % 58];
    memset(out, '1', zero_count);
    out[len] = '\0';
    return len;
}

void base58_append(struct buffer *out, struct span bytes)
{
    char *destination = buffer_reserve(out, BASE58_STRING_SIZE(bytes.len));
    out->len += base58_encode(destination, bytes);
}

bool base58_decode_into(uint8_t *out, size_t *len, size_t size, struct span text)
{
    uint32_t limbs[BASE58_STRING_SIZE(BASE58_MAX_BYTES) / LIMB_DIGITS + 1];
    if (text.len >= BASE58_STRING_SIZE(size))
        return false;
    size_t zero_count = count_leading(text, '1'), count = 0;
    for (size_t offset = zero_count,
                digit_count = (text.len - zero_count + LIMB_DIGITS - 1) % LIMB_DIGITS + 1;
         offset < text.len; digit_count = LIMB_DIGITS) {
        uint64_t word = 0;
        while (digit_count--) {
            unsigned value = digit_values[(uint8_t)text.data[offset++]];
            if (!value)
                return false;
            word = word * 58 + value - 1;
        }
        count = multiply_add(limbs, count, 1ULL << 32, DIGIT_LIMB, word);
    }

    size_t offset = *len = zero_count + count_digits(limbs, count, 256, LIMB_BYTES);
    if (offset > size)
        return false;
    for (size_t i = 0; i < count; i++)
        for (uint32_t limb = limbs[i], remaining = LIMB_BYTES; remaining && offset > zero_count;
             remaining--, limb >>= 8)
            out[--offset] = (uint8_t)limb;
    memset(out, 0, zero_count);
    return true;
}

#include "base/encoding.h"
#include <ctype.h>
#include <sodium.h>

void hex_append(struct buffer *out, struct span bytes)
{
    size_t len = bytes.len * 2;
    sodium_bin2hex(buffer_reserve(out, len), len + 1, (const uint8_t *)bytes.data, bytes.len);
    out->len += len;
}

void base64_append(struct buffer *out, struct span bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *input = (const uint8_t *)bytes.data;
    size_t len = (bytes.len + 2) / 3 * 4;
    char *output = buffer_reserve(out, len);
    for (size_t offset = 0; offset < bytes.len; offset += 3, output += 4) {
        size_t remaining = bytes.len - offset;
        unsigned group = input[offset] << 16 | (remaining > 1 ? input[offset + 1] << 8 : 0) |
                         (remaining > 2 ? input[offset + 2] : 0);
        output[0] = digits[group >> 18];
        output[1] = digits[group >> 12 & 63];
        output[2] = remaining > 1 ? digits[group >> 6 & 63] : '=';
        output[3] = remaining > 2 ? digits[group & 63] : '=';
    }
    out->len += len;
}

/* Letters, digits and the bytes of `punctuation` are not escaped. A space among them becomes `+`.
 */
static void append_percent_encoded(struct buffer *out, struct span bytes, const char *punctuation)
{
    static const char digits[] = "0123456789ABCDEF";
    for (size_t i = 0; i < bytes.len; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (isalnum(byte) || (byte && strchr(punctuation, byte)))
            buffer_append_byte(out, byte == ' ' ? '+' : (char)byte);
        else
            buffer_append(out,
                          (struct span){(char[]){'%', digits[byte / 16], digits[byte % 16]}, 3});
    }
}

void percent_encode_append(struct buffer *out, struct span bytes)
{
    append_percent_encoded(out, bytes, "-._~");
}

void form_encode_append(struct buffer *out, struct span bytes)
{
    append_percent_encoded(out, bytes, "*-._ ");
}

const char *hex_encode(struct arena *arena, struct span bytes)
{
    struct buffer text = {.arena = arena};
    hex_append(&text, bytes);
    return buffer_to_span(&text).data;
}

const char *base64_encode(struct arena *arena, struct span bytes)
{
    struct buffer text = {.arena = arena};
    base64_append(&text, bytes);
    return buffer_to_span(&text).data;
}

char *digest_format(char out[DIGEST_STRING_SIZE], struct span bytes)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const uint8_t *)bytes.data, bytes.len);
    return sodium_bin2hex(out, DIGEST_STRING_SIZE, digest, sizeof digest);
}

bool hex_decode(struct span *out, struct arena *arena, struct span text)
{
    uint8_t *bytes = arena_alloc(arena, text.len / 2 + 1);
    out->data = (const char *)bytes;
    return sodium_hex2bin(bytes, text.len / 2, text.data, text.len, nullptr, &out->len, nullptr) ==
           0;
}

struct span percent_decode(struct arena *arena, struct span text)
{
    struct buffer out = {.arena = arena};
    for (size_t i = 0; i < text.len; i++) {
        struct span byte = {text.data + i, 1}, decoded;
        if (*byte.data == '%' && i + 2 < text.len &&
            hex_decode(&decoded, arena, (struct span){byte.data + 1, 2})) {
            byte = *decoded.data ? decoded : SPAN("\xC0\x80");
            i += 2;
        }
        buffer_append(&out, byte);
    }
    return buffer_to_span(&out);
}

bool base64url_decode(struct span *out, struct arena *arena, struct span text)
{
    uint8_t *bytes = arena_alloc(arena, text.len + 1);
    out->data = (const char *)bytes;
    /* libsodium 1.0.18 reads some bytes above 127 as digits. */
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.data[i] > 127)
            return false;
    return sodium_base642bin(bytes, text.len, text.data, text.len, nullptr, &out->len, nullptr,
                             sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0;
}

/* Decodes four `digits` into three bytes at `out`. Returns their 24 bits, with higher bits set if a
 * digit is invalid. */
static inline uint32_t base64_read_group(uint8_t *out, const uint8_t *digits)
{
    /* The value of each digit plus 1; 0 marks an invalid digit. */
    static const uint8_t digit_values[256] = {
        ['A'] = 1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, //
        ['N'] = 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, //
        ['a'] = 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, //
        ['n'] = 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, //
        ['0'] = 53, 54, 55, 56, 57, 58, 59, 60, 61, 62,             //
        ['+'] = 63,                                                 //
        ['/'] = 64,                                                 //
    };
    uint32_t group = (digit_values[digits[0]] - 1U) << 18 | (digit_values[digits[1]] - 1U) << 12 |
                     (digit_values[digits[2]] - 1U) << 6 | (digit_values[digits[3]] - 1U);
    out[0] = (uint8_t)(group >> 16);
    out[1] = (uint8_t)(group >> 8);
    out[2] = (uint8_t)group;
    return group;
}

bool base64_decode(struct span *out, struct arena *arena, struct span text)
{
    *out = SPAN("");
    if (!text.len || text.len % 4)
        return !text.len;
    const uint8_t *input = (const uint8_t *)text.data, *last_group = input + text.len - 4;
    uint8_t *bytes = arena_alloc_uninitialized(arena, text.len / 4 * 3 + 1), *output = bytes;
    uint32_t accumulated_bits = 0;
    for (; input < last_group; input += 4, output += 3)
        accumulated_bits |= base64_read_group(output, input);

    size_t padding = last_group[3] != '=' ? 0 : last_group[2] != '=' ? 1 : 2;
    uint8_t padded[] = {'A', 'A', 'A', 'A'};
    memcpy(padded, last_group, sizeof padded - padding);
    accumulated_bits |= base64_read_group(output, padded);
    output[3] = '\0';
    *out = (struct span){(const char *)bytes, text.len / 4 * 3 - padding};
    /* The unused bits before the padding must be zero, so that the encoding is canonical. */
    return accumulated_bits >> 24 == 0 && bytes[out->len] == '\0';
}

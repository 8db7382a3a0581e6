/* Base58, in Bitcoin's alphabet. Safe from any thread. */
#pragma once
#include "base/buffer.h"

/* Conversion takes quadratic time, so the input is limited to the maximum data size of an
 * instruction. */
enum { BASE58_MAX_BYTES = 10240 };
/* The buffer size for the encoding of `bytes` bytes, including the NUL. */
#define BASE58_STRING_SIZE(bytes) ((bytes) * 137 / 100 + 2)

/* Writes the encoding and a NUL to `out`, and returns the length without the NUL. `bytes.len` must
 * be at most BASE58_MAX_BYTES. */
size_t base58_encode(char *out, struct span bytes);
void base58_append(struct buffer *out, struct span bytes);

/* Decodes `text` into `out` and sets `*len`. Returns false if `text` is invalid or decodes to more
 * than `size` bytes. `size` must be at most BASE58_MAX_BYTES. */
[[nodiscard]] bool base58_decode_into(uint8_t *out, size_t *len, size_t size, struct span text);

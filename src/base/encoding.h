/* Hex, base64 and percent-encoding. Only hex runs in constant time. */
#pragma once
#include "base/buffer.h"

void hex_append(struct buffer *out, struct span bytes);
void base64_append(struct buffer *out, struct span bytes);
/* Encodes each byte other than letters, digits and `-._~` as %XX. */
void percent_encode_append(struct buffer *out, struct span bytes);
/* Encodes `bytes` as application/x-www-form-urlencoded. */
void form_encode_append(struct buffer *out, struct span bytes);

/* Decodes each valid %XX of `text`. The result is NUL-terminated, so %00 becomes C0 80. */
struct span percent_decode(struct arena *arena, struct span text);

/* hex_encode and base64_encode return a NUL-terminated string in `arena`. */
const char *hex_encode(struct arena *arena, struct span bytes);
const char *base64_encode(struct arena *arena, struct span bytes);

enum { DIGEST_STRING_SIZE = 65 };
/* Writes the SHA-256 of `bytes` to `out`, in hex. Returns `out`. */
char *digest_format(char out[DIGEST_STRING_SIZE], struct span bytes);

/* The decoders return false for white space, or for base64 without its padding. `out` is
 * NUL-terminated. */
[[nodiscard]] bool hex_decode(struct span *out, struct arena *arena, struct span text);
[[nodiscard]] bool base64_decode(struct span *out, struct arena *arena, struct span text);
/* As base64_decode, for the URL-safe alphabet with no padding. */
[[nodiscard]] bool base64url_decode(struct span *out, struct arena *arena, struct span text);

/* Little-endian integers and bounds-checked reads, for Solana's binary layouts. */
#pragma once
#include "solana/key.h"

/* `size` is at most 8. */
static inline uint64_t read_le(const void *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | ((const uint8_t *)bytes)[size];
    return value;
}

static inline void buffer_append_le(struct buffer *out, uint64_t value, size_t size)
{
    for (; size--; value >>= 8)
        buffer_append_byte(out, (char)value);
}

/* After a read fails, `truncated` stays set and every later read fails, so check it at the end. */
struct byte_reader {
    struct span remaining;
    bool truncated;
};

/* Consumes `len` bytes. Returns a span whose `data` is nullptr if fewer remain. */
static inline struct span byte_reader_read(struct byte_reader *reader, size_t len)
{
    reader->truncated |= len > reader->remaining.len;
    if (reader->truncated)
        return (struct span){};
    struct span bytes = {reader->remaining.data, len};
    reader->remaining = span_skip(reader->remaining, len);
    return bytes;
}

/* Consumes an integer of `size` bytes. Returns 0 if fewer remain. */
static inline uint64_t byte_reader_read_le(struct byte_reader *reader, size_t size)
{
    struct span bytes = byte_reader_read(reader, size);
    return read_le(bytes.data, bytes.len);
}

/* Consumes a public key. Returns nullptr if fewer than 32 bytes remain. */
static inline const struct pubkey *byte_reader_read_pubkey(struct byte_reader *reader)
{
    return pubkey_from_bytes(byte_reader_read(reader, PUBKEY_BYTES).data);
}

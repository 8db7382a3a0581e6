#include "core/trace_context.h"
#include "base/string.h"
#include <sodium.h>

enum { MAX_ID_BYTES = 200, UUID_BYTES = 16 };

static bool is_valid_id(const char *id)
{
    size_t len = 0;
    while (id[len] >= ' ' && id[len] <= '~')
        len++;
    return !id[len] && len > 0 && len <= MAX_ID_BYTES;
}

uint8_t *trace_generate_random_id()
{
    /* One system call serves many ids. */
    static thread_local uint8_t pool[16 * UUID_BYTES];
    static thread_local size_t remaining;
    if (!remaining) {
        randombytes_buf(pool, sizeof pool);
        remaining = sizeof pool;
    }
    return pool + (remaining -= UUID_BYTES);
}

const char *trace_generate_uuid(struct arena *arena)
{
    uint8_t *bytes = trace_generate_random_id();
    bytes[6] = (bytes[6] & 0x0F) | 0x40;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;

    char *text = arena_alloc(arena, UUID_BYTES * 2 + 5), *cursor = text;
    for (int i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *cursor++ = '-';
        *cursor++ = "0123456789abcdef"[bytes[i] / 16];
        *cursor++ = "0123456789abcdef"[bytes[i] % 16];
    }
    return text;
}

const char *trace_resolve_id(struct arena *arena, const char *header_value)
{
    return header_value && is_valid_id(header_value) ? header_value : trace_generate_uuid(arena);
}

const char *trace_parse_parent(const char *header_value)
{
    /* The version is not ff, and neither id is all zeros. */
    bool is_valid = header_value &&
                    string_matches_hex_layout(
                        header_value, "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx") &&
                    !strpbrk(header_value, "ABCDEF") && strncmp(header_value, "ff", 2) != 0 &&
                    strspn(header_value + TRACE_ID_OFFSET, "0") < TRACE_ID_DIGITS &&
                    strspn(header_value + TRACE_SPAN_ID_OFFSET, "0") < TRACE_SPAN_ID_DIGITS;
    return is_valid ? header_value : nullptr;
}

#include "cli/keypair.h"
#include "base/string.h"
#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 4096 };

static_assert(sizeof(struct keypair) == crypto_sign_SECRETKEYBYTES, "libsodium's layout");

static const char *parse_keypair(struct keypair *out, struct span text)
{
    static const char malformed[] = "It is not a Solana CLI key file, a JSON array of 64 bytes";
    struct json_scan scan;
    size_t count = 0;
    if (!json_scan(&scan, text, 1) || !json_enter(&scan, text, '['))
        return malformed;
    for (struct span item; json_next(&scan, nullptr, &item);) {
        uint64_t byte;
        if (count == sizeof *out || !string_to_unsigned(&byte, item) || byte > UINT8_MAX)
            return malformed;
        ((uint8_t *)out)[count++] = (uint8_t)byte;
    }
    if (count < sizeof *out)
        return malformed;
    struct keypair derived;
    struct pubkey address;
    crypto_sign_seed_keypair(address.bytes, (uint8_t *)&derived, out->seed);
    keypair_wipe(&derived);
    return pubkey_equal(&address, &out->address) ? nullptr : "Its two halves do not match";
}

/* Avoids file_read, whose buffer leaves copies of the key in memory as it grows. */
const char *keypair_read(struct keypair *out, const char *path)
{
    char text[MAX_FILE_BYTES] = {};
    size_t len = 0;
    ssize_t read_bytes = -1;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    while (file >= 0 && (read_bytes = read(file, text + len, sizeof text - 1 - len)) > 0)
        len += (size_t)read_bytes;
    const char *error_message =
        read_bytes < 0 ? strerror(errno) : parse_keypair(out, (struct span){text, len});
    sodium_memzero(text, sizeof text);
    if (file >= 0)
        close(file);
    return error_message;
}

void keypair_sign(struct signature *out, const struct keypair *keypair, struct span message)
{
    crypto_sign_detached(out->bytes, nullptr, (const uint8_t *)message.data, message.len,
                         (const uint8_t *)keypair);
}

void keypair_wipe(struct keypair *keypair)
{
    sodium_memzero(keypair, sizeof *keypair);
}

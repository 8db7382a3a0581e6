#include "idl/idl_account.h"
#include "idl/idl.h"
#include "solana/address.h"
#include "solana/byte_reader.h"
#include <zlib.h>

/* ProgM6JCCvbYkfKqJYHePx4xxSUSqJp7rh8Lyv7nk7S */
static const struct pubkey metadata_program = {{5,  219, 23,  158, 195, 62,  147, 249, 75,  195, 33,
                                                87, 7,   228, 251, 4,   116, 62,  201, 175, 168, 74,
                                                27, 160, 111, 104, 118, 139, 246, 101, 56,  137}};

/* Offsets in a Program Metadata account, and the supported values. */
enum {
    OFFSET_KIND = 0,
    OFFSET_PROGRAM = 1,
    OFFSET_CANONICAL = 66,
    OFFSET_COMPRESSION = 84,
    OFFSET_FORMAT = 85,
    OFFSET_SOURCE = 86,
    OFFSET_LENGTH = 87,
    OFFSET_DATA = 96,
};
enum { KIND_METADATA = 2, COMPRESSION_ZLIB = 2, FORMAT_JSON = 1, SOURCE_DATA = 0, SOURCE_URL = 1 };

enum { LEGACY_OFFSET_LENGTH = 40, LEGACY_OFFSET_DATA = 44 };
static const char legacy_discriminator[] = "\x18\x46\x62\xbf\x3a\x90\x7b\x9e";

enum { ZLIB_OR_GZIP = MAX_WBITS + 32, INFLATE_STEP = 64 << 10 };

static void derive_addresses(struct pubkey out[IDL_SOURCE_COUNT], const struct pubkey *program)
{
    static const char seed[16] = "idl";
    const struct span seeds[] = {pubkey_to_span(program), {seed, sizeof seed}};
    struct pubkey base;
    if (!address_find_pda(&out[IDL_SOURCE_METADATA], nullptr, &metadata_program, seeds,
                          COUNT(seeds)))
        out[IDL_SOURCE_METADATA] = *program;
    /* The program's own account is never accepted as its IDL, so it is a safe default. */
    if (!address_find_pda(&base, nullptr, program, nullptr, 0) ||
        !address_derive_with_seed(&out[IDL_SOURCE_LEGACY], &base, SPAN("anchor:idl"), program))
        out[IDL_SOURCE_LEGACY] = *program;
}

/* Caches the last result: consecutive calls usually use one program, and derivation is a third of
 * the cost of a read. */
void idl_account_derive_addresses(struct pubkey out[IDL_SOURCE_COUNT], const struct pubkey *program)
{
    static thread_local struct {
        bool is_set;
        struct pubkey program, addresses[IDL_SOURCE_COUNT];
    } last;
    if (!last.is_set || !pubkey_equal(&last.program, program))
        derive_addresses(last.addresses, program);
    last.is_set = true;
    last.program = *program;
    memcpy(out, last.addresses, sizeof last.addresses);
}

static const char *read_payload(struct idl_account_data *out, struct span data,
                                size_t length_offset, size_t data_offset)
{
    size_t len = read_le(data.data + length_offset, BORSH_LENGTH_BYTES);
    if (len > data.len - data_offset)
        return "states a length that is larger than its account";
    out->bytes = (struct span){len ? data.data + data_offset : nullptr, len};
    return nullptr;
}

static const char *read_metadata(struct idl_account_data *out, struct span data,
                                 const struct pubkey *program)
{
    const uint8_t *header = (const uint8_t *)data.data;
    if (data.len < OFFSET_DATA || header[OFFSET_KIND] != KIND_METADATA ||
        !header[OFFSET_CANONICAL] ||
        !pubkey_equal(pubkey_from_bytes(header + OFFSET_PROGRAM), program))
        return nullptr;
    if (header[OFFSET_SOURCE] != SOURCE_DATA)
        return header[OFFSET_SOURCE] == SOURCE_URL ? "is only a URL, which is never followed"
                                                   : "only points to another account";
    if (header[OFFSET_FORMAT] != FORMAT_JSON)
        return "is not marked as JSON";
    if (header[OFFSET_COMPRESSION] > COMPRESSION_ZLIB)
        return "uses an unsupported compression method";
    out->is_compressed = header[OFFSET_COMPRESSION];
    return read_payload(out, data, OFFSET_LENGTH, OFFSET_DATA);
}

const char *idl_account_read(struct idl_account_data *out, enum idl_source source,
                             const struct account *account, const struct pubkey *program)
{
    *out = (struct idl_account_data){.is_compressed = true};
    /* Anyone can send lamports to these addresses, which makes an account of the System program. */
    if (!account->exists ||
        !pubkey_equal(&account->owner, source == IDL_SOURCE_LEGACY ? program : &metadata_program))
        return nullptr;
    if (source == IDL_SOURCE_METADATA)
        return read_metadata(out, account->data, program);
    if (account->data.len < LEGACY_OFFSET_DATA ||
        !span_starts_with(account->data, legacy_discriminator))
        return nullptr;
    return read_payload(out, account->data, LEGACY_OFFSET_LENGTH, LEGACY_OFFSET_DATA);
}

const char *idl_account_get_text(struct span *out, struct arena *arena,
                                 const struct idl_account_data *account_data)
{
    *out = account_data->bytes;
    int status = Z_STREAM_END;
    if (account_data->is_compressed) {
        struct buffer text = {.arena = arena};
        z_stream stream = {.next_in = (Bytef *)out->data, .avail_in = (uInt)out->len};
        for (status = inflateInit2(&stream, ZLIB_OR_GZIP);
             status == Z_OK && text.len <= IDL_MAX_TEXT_BYTES; text.len = stream.total_out) {
            stream.next_out = (Bytef *)buffer_reserve(&text, INFLATE_STEP);
            stream.avail_out = INFLATE_STEP;
            status = inflate(&stream, Z_NO_FLUSH);
        }
        inflateEnd(&stream);
        *out = buffer_to_span(&text);
    }
    if (out->len > IDL_MAX_TEXT_BYTES)
        return "is too large: it inflates to over the limit of 4 MiB";
    return status == Z_STREAM_END ? nullptr : "is not valid zlib or gzip data";
}

#include "solana/token.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"
#include "solana/token_extension.h"

enum { MINT_BYTES = 82, ACCOUNT_BYTES = 165, MULTISIG_BYTES = 355, MAX_EXTENSIONS = 256 };
/* A mint with extensions is padded to ACCOUNT_BYTES, and the next byte is the account type. */
enum account_type { ACCOUNT_TYPE_MINT = 1, ACCOUNT_TYPE_TOKEN = 2 };
enum { STATE_INITIALIZED = 1, STATE_FROZEN = 2 };

static bool find_extensions(struct span *out, const struct pubkey *program, struct span data,
                            enum account_type account_type)
{
    *out = (struct span){};
    if (data.len == (account_type == ACCOUNT_TYPE_MINT ? MINT_BYTES : ACCOUNT_BYTES))
        return program_is_token(program);
    if (!pubkey_equal(program, &token_2022_program) || data.len <= ACCOUNT_BYTES ||
        data.len == MULTISIG_BYTES || data.data[ACCOUNT_BYTES] != (char)account_type)
        return false;
    struct span value, remaining = *out = span_skip(data, ACCOUNT_BYTES + 1);
    unsigned type, extension_count = 0;
    while (extension_count < MAX_EXTENSIONS && extension_next(&type, &value, &remaining))
        extension_count++;
    return remaining.len == 0;
}

static const struct pubkey *read_optional_key(struct byte_reader *reader)
{
    bool is_set = byte_reader_read_le(reader, 4);
    const struct pubkey *key = byte_reader_read_pubkey(reader);
    return is_set ? key : nullptr;
}

bool token_decode_mint(struct mint *out, const struct pubkey *program, struct span data)
{
    struct byte_reader reader = {.remaining = data};
    if (!find_extensions(&out->extensions, program, data, ACCOUNT_TYPE_MINT))
        return false;
    out->authority = read_optional_key(&reader);
    out->supply = byte_reader_read_le(&reader, 8);
    out->decimals = (uint8_t)byte_reader_read_le(&reader, 1);
    uint64_t state = byte_reader_read_le(&reader, 1);
    out->freeze_authority = read_optional_key(&reader);
    return state == STATE_INITIALIZED;
}

bool token_decode_account(struct token_account *out, const struct pubkey *program, struct span data)
{
    struct byte_reader reader = {.remaining = data};
    if (!find_extensions(&out->extensions, program, data, ACCOUNT_TYPE_TOKEN))
        return false;
    out->mint = byte_reader_read_pubkey(&reader);
    out->owner = byte_reader_read_pubkey(&reader);
    out->amount = byte_reader_read_le(&reader, 8);
    out->delegate = read_optional_key(&reader);
    uint64_t state = byte_reader_read_le(&reader, 1);
    out->is_frozen = state == STATE_FROZEN;
    out->is_native = byte_reader_read_le(&reader, 4);
    byte_reader_read(&reader, 8); /* a native account's rent-exempt reserve */
    out->delegated_amount = byte_reader_read_le(&reader, 8);
    out->close_authority = read_optional_key(&reader);
    return state == STATE_INITIALIZED || state == STATE_FROZEN;
}

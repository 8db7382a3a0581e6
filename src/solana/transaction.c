#include "solana/transaction.h"
#include "solana/byte_reader.h"

enum { VERSION_FLAG = 0x80 };
enum { FEE_BITS = 3, UNIT_LIMIT_BIT = 4, DATA_LIMIT_BIT = 8, HEAP_BIT = 16, CONFIG_BITS = 31 };

struct decoder {
    struct transaction *out;
    struct arena *arena;
    struct byte_reader bytes;
    const char *error_message; /* the first error; reading then stops */
    size_t readonly_signers, readonly_non_signers;
    struct span static_keys;
};

static void reject_if(struct decoder *decoder, bool is_invalid, const char *error_message)
{
    if (is_invalid && !decoder->bytes.truncated) {
        decoder->error_message = error_message;
        decoder->bytes.truncated = true;
    }
}

static size_t read_byte(struct decoder *decoder)
{
    return byte_reader_read_le(&decoder->bytes, 1);
}

/* Reads a compact-u16. Each counted item has at least one byte, so the count cannot exceed the
 * remaining length. */
static size_t read_count(struct decoder *decoder)
{
    size_t count = read_byte(decoder);
    if (count >= 0x80) {
        size_t high = read_byte(decoder);
        reject_if(decoder, high == 0 || high >= 0x80, "has a malformed length");
        count = (count & 0x7F) | high << 7;
    }
    decoder->bytes.truncated |= count > decoder->bytes.remaining.len;
    return decoder->bytes.truncated ? 0 : count;
}

static struct span read_list(struct decoder *decoder, size_t item_size)
{
    return byte_reader_read(&decoder->bytes, read_count(decoder) * item_size);
}

static void read_header(struct decoder *decoder)
{
    decoder->out->signer_count = read_byte(decoder);
    decoder->readonly_signers = read_byte(decoder);
    decoder->readonly_non_signers = read_byte(decoder);
}

static struct compiled_instruction *allocate_instructions(struct decoder *decoder, size_t count)
{
    decoder->out->instruction_count = count;
    return decoder->out->instructions =
               ARENA_NEW(decoder->arena, struct compiled_instruction, count);
}

static void read_lookups(struct decoder *decoder)
{
    struct transaction *out = decoder->out;
    out->lookup_count = read_count(decoder);
    out->lookups = ARENA_NEW(decoder->arena, struct table_lookup, out->lookup_count);
    for (size_t i = 0; i < out->lookup_count; i++) {
        struct table_lookup *lookup = &out->lookups[i];
        lookup->table = byte_reader_read_pubkey(&decoder->bytes);
        lookup->writable = read_list(decoder, 1);
        lookup->readonly = read_list(decoder, 1);
        size_t loaded_count = lookup->writable.len + lookup->readonly.len;
        reject_if(decoder, loaded_count == 0, "loads nothing from one of its lookup tables");
        out->key_count += loaded_count;
    }
}

static void read_legacy_or_v0(struct decoder *decoder)
{
    struct transaction *out = decoder->out;
    struct span signatures = read_list(decoder, SIGNATURE_BYTES);
    out->signatures = (const struct signature *)signatures.data;
    out->message = decoder->bytes.remaining;
    bool is_versioned = out->message.len && (uint8_t)*out->message.data >= VERSION_FLAG;
    out->version = is_versioned ? TRANSACTION_V0 : TRANSACTION_LEGACY;
    if (is_versioned)
        reject_if(decoder, read_byte(decoder) != VERSION_FLAG, "has an unknown version");
    read_header(decoder);
    reject_if(decoder, signatures.len != out->signer_count * SIGNATURE_BYTES,
              "does not have one signature slot for each signer");
    decoder->static_keys = read_list(decoder, PUBKEY_BYTES);
    out->blockhash = byte_reader_read_pubkey(&decoder->bytes);
    struct compiled_instruction *instructions = allocate_instructions(decoder, read_count(decoder));
    for (size_t i = 0; i < out->instruction_count; i++) {
        instructions[i].program = (uint8_t)read_byte(decoder);
        instructions[i].accounts = read_list(decoder, 1);
        instructions[i].data = read_list(decoder, 1);
    }
    if (is_versioned)
        read_lookups(decoder);
}

static void read_config(struct decoder *decoder, uint64_t mask)
{
    struct transaction_config *config = &decoder->out->config;
    reject_if(decoder, mask > CONFIG_BITS || (mask & 1) != (mask >> 1 & 1),
              "has an unknown configuration mask");
    if ((config->has_priority_fee = mask & FEE_BITS))
        config->priority_fee = byte_reader_read_le(&decoder->bytes, 8);
    if ((config->has_unit_limit = mask & UNIT_LIMIT_BIT))
        config->unit_limit = (uint32_t)byte_reader_read_le(&decoder->bytes, 4);
    if ((config->has_data_limit = mask & DATA_LIMIT_BIT))
        config->data_limit = (uint32_t)byte_reader_read_le(&decoder->bytes, 4);
    if ((config->has_heap_size = mask & HEAP_BIT))
        config->heap_size = (uint32_t)byte_reader_read_le(&decoder->bytes, 4);
}

static void read_v1(struct decoder *decoder)
{
    struct transaction *out = decoder->out;
    struct byte_reader *bytes = &decoder->bytes;
    const char *start = bytes->remaining.data;
    out->version = TRANSACTION_V1;
    reject_if(decoder, read_byte(decoder) != VERSION_FLAG + 1, "has an unknown version");
    read_header(decoder);
    uint64_t mask = byte_reader_read_le(bytes, 4);
    out->blockhash = byte_reader_read_pubkey(&decoder->bytes);
    struct compiled_instruction *instructions = allocate_instructions(decoder, read_byte(decoder));
    size_t key_count = read_byte(decoder);
    decoder->static_keys = byte_reader_read(bytes, key_count * PUBKEY_BYTES);
    read_config(decoder, mask);
    for (size_t i = 0; i < out->instruction_count; i++) {
        instructions[i].program = (uint8_t)read_byte(decoder);
        instructions[i].accounts.len = read_byte(decoder);
        instructions[i].data.len = byte_reader_read_le(bytes, 2);
    }
    for (size_t i = 0; i < out->instruction_count; i++) {
        instructions[i].accounts = byte_reader_read(bytes, instructions[i].accounts.len);
        instructions[i].data = byte_reader_read(bytes, instructions[i].data.len);
    }
    out->message = span_from_range(start, bytes->remaining.data);
    out->signatures =
        (const struct signature *)byte_reader_read(bytes, out->signer_count * SIGNATURE_BYTES).data;
}

static const char *build_key_list(struct decoder *decoder)
{
    struct transaction *out = decoder->out;
    size_t signer_count = out->signer_count;
    size_t count = out->static_count = decoder->static_keys.len / PUBKEY_BYTES;
    if (decoder->readonly_signers >= signer_count)
        return "has no fee payer";
    if (signer_count + decoder->readonly_non_signers > count)
        return "has a header that counts more accounts than it lists";
    if ((out->key_count += count) > TRANSACTION_MAX_KEYS)
        return "has over 256 accounts";

    struct account_meta *key = out->keys =
        ARENA_NEW(decoder->arena, struct account_meta, out->key_count);
    for (size_t i = 0; i < count; i++, key++) {
        key->key = pubkey_from_bytes(decoder->static_keys.data)[i];
        key->is_signer = i < signer_count;
        key->is_writable = i < (key->is_signer ? signer_count - decoder->readonly_signers
                                               : count - decoder->readonly_non_signers);
        for (size_t previous = 0; previous < i; previous++)
            if (pubkey_equal(&out->keys[previous].key, &key->key))
                return "lists an account twice";
    }
    for (size_t i = 0; i < out->lookup_count; i++)
        for (size_t remaining = out->lookups[i].writable.len; remaining; remaining--)
            key++->is_writable = true;
    return nullptr;
}

static const char *check_indexes(const struct transaction *transaction)
{
    for (size_t i = 0; i < transaction->instruction_count; i++) {
        const struct compiled_instruction *instruction = &transaction->instructions[i];
        if (instruction->program == 0 || instruction->program >= transaction->static_count)
            return "has an instruction whose program is the fee payer or is not listed";
        for (size_t k = 0; k < instruction->accounts.len; k++)
            if ((uint8_t)instruction->accounts.data[k] >= transaction->key_count)
                return "has an instruction with an account that is not listed";
    }
    return nullptr;
}

const char *transaction_decode(struct transaction *out, struct arena *arena, struct span serialized)
{
    struct decoder decoder = {.out = out, .arena = arena, .bytes.remaining = serialized};
    *out = (struct transaction){};
    /* Legacy and v0 start with a signature count, and 128 signatures would exceed the limit. */
    bool is_v1 = serialized.len && (uint8_t)*serialized.data >= VERSION_FLAG;
    /* The limits of v1 depend on feature gates, so only the node applies them. */
    if (!is_v1 && serialized.len > TRANSACTION_MAX_BYTES)
        return "exceeds the limit of 1232 bytes";
    if (is_v1)
        read_v1(&decoder);
    else
        read_legacy_or_v0(&decoder);
    reject_if(&decoder, decoder.bytes.remaining.len, "has bytes after its end");
    if (decoder.bytes.truncated)
        return decoder.error_message ? decoder.error_message : "is truncated";
    const char *error_message = build_key_list(&decoder);
    return error_message ? error_message : check_indexes(out);
}

struct instruction transaction_get_instruction(struct arena *arena,
                                               const struct transaction *transaction, size_t index)
{
    const struct compiled_instruction *compiled = &transaction->instructions[index];
    struct instruction instruction = {
        .program = transaction->keys[compiled->program].key,
        .accounts = ARENA_NEW(arena, struct account_meta, compiled->accounts.len),
        .account_count = compiled->accounts.len,
        .data = compiled->data,
    };
    for (size_t i = 0; i < instruction.account_count; i++)
        instruction.accounts[i] = transaction->keys[(uint8_t)compiled->accounts.data[i]];
    return instruction;
}

int transaction_find_bad_signature(const struct transaction *transaction)
{
    for (size_t i = 0; i < transaction->signer_count; i++)
        if (!signature_verify(&transaction->signatures[i], transaction->message,
                              &transaction->keys[i].key))
            return (int)i;
    return -1;
}

/* The legacy, v0 and v1 transaction formats. Decoded values point into the serialized bytes. */
#pragma once
#include "solana/instruction.h"

enum { TRANSACTION_MAX_BYTES = 1232, TRANSACTION_MAX_KEYS = 256 };

enum transaction_version { TRANSACTION_LEGACY = -1, TRANSACTION_V0, TRANSACTION_V1 };

/* `program` and each byte of `accounts` are indexes into the transaction's keys. */
struct compiled_instruction {
    uint8_t program;
    struct span accounts, data;
};

/* Each byte of `writable` and `readonly` is an index into the table. */
struct table_lookup {
    const struct pubkey *table;
    struct span writable, readonly;
};

/* The v1 header fields that replace Compute Budget instructions. */
struct transaction_config {
    bool has_priority_fee, has_unit_limit, has_data_limit, has_heap_size;
    uint64_t priority_fee; /* in lamports, for the whole transaction */
    uint32_t unit_limit, data_limit, heap_size;
};

struct transaction {
    enum transaction_version version;
    struct span message; /* the bytes that are signed */
    /* The signatures of the first `signer_count` keys. The first is the transaction's id. */
    const struct signature *signatures;
    size_t signer_count;
    const struct pubkey *blockhash;

    /* The static keys, then the writable and the read-only keys from lookup tables. A loaded key is
     * all zeros until rpc/lookup_table.h resolves it. The flags are those of the message. */
    struct account_meta *keys;
    size_t key_count, static_count;
    struct table_lookup *lookups;
    size_t lookup_count;

    struct compiled_instruction *instructions;
    size_t instruction_count;
    struct transaction_config config;
};

/* Rejects what a validator would not parse, such as trailing bytes, a duplicate key or an index out
 * of range. Returns nullptr, or an error message to append to "The transaction". */
[[nodiscard]] const char *transaction_decode(struct transaction *out, struct arena *arena,
                                             struct span serialized);

/* Returns the instruction at `index`, with each account's transaction-wide flags. */
struct instruction transaction_get_instruction(struct arena *arena,
                                               const struct transaction *transaction, size_t index);

/* Returns the index of the first blank or invalid signature, or -1 if all are valid. */
int transaction_find_bad_signature(const struct transaction *transaction);

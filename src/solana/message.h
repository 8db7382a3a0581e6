/* Builds legacy and v0 transactions. Each function returns nullptr, or an error message to append
 * to "The transaction". Safe from any thread. */
#pragma once
#include "solana/transaction.h"

struct lookup_table {
    struct pubkey address;
    const struct pubkey *entries;
    size_t entry_count;
};

struct lookup_tables {
    struct lookup_table *items;
    size_t count;
};

/* Compiles `instructions` with every key static, with no blockhash and no size limit. Keys are in
 * order of first use within each class, with `payer` first. */
[[nodiscard]] const char *message_compile(struct transaction *out, struct arena *arena,
                                          const struct pubkey *payer,
                                          const struct instruction *instructions, size_t count);

/* Serializes a result of message_compile with blank signatures, the first at offset 1. It is v0 if
 * there are `tables`, and loads from each that makes it smaller. `serialized` is set even if it
 * exceeds the size limit. */
[[nodiscard]] const char *message_serialize(struct span *serialized, struct arena *arena,
                                            const struct transaction *compiled,
                                            const struct pubkey *blockhash,
                                            struct lookup_tables tables);

/* Compiles and serializes a legacy transaction. */
[[nodiscard]] const char *message_build(struct span *serialized, struct arena *arena,
                                        const struct pubkey *payer, const struct pubkey *blockhash,
                                        const struct instruction *instructions, size_t count);

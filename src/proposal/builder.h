/* Builds the transactions of a proposal. A function that returns false has failed `call`. */
#pragma once
#include "proposal/record.h"
#include "solana/rpc/lookup_table.h"

/* One transaction of a proposal. solua appends the Compute Budget instructions for `unit_limit`
 * and `proposal.priority_fee`, so that no instruction's index changes. It prepends them to a
 * Solana Pay transfer, unless `preserves_indexes` is set, as it is for a simulation. */
struct proposal_part {
    struct proposal proposal; /* a view with this transaction's instructions and priority fee */
    uint32_t unit_limit;      /* 0 for no Compute Budget instruction */
    bool preserves_indexes;
};

/* Returns one part, or one for each transaction of a batch, with `preserves_indexes` set. */
struct proposal_part *builder_list_parts(size_t *count, struct arena *arena,
                                         const struct proposal *proposal);

/* Returns whether the proposal's own instructions include a Compute Budget instruction. */
bool builder_has_own_budget(const struct proposal *proposal);
/* Returns the instructions of `part`, including those that solua appends. */
struct instruction *builder_list_instructions(size_t *count, struct arena *arena,
                                              const struct proposal_part *part);
/* Returns the priority fee that the appended instructions set: at most 1 lamport below the
 * proposal's, because a price is an integer. */
uint64_t builder_get_priority_fee(const struct proposal_part *part);

/* Fetches the current entries of the proposal's lookup tables. */
[[nodiscard]] bool builder_fetch_tables(struct lookup_tables *out, struct call *call,
                                        const struct proposal *proposal);

/* Compiles the proposal's own instructions, as message_compile does. */
[[nodiscard]] bool builder_compile(struct transaction *out, struct call *call,
                                   const struct proposal *proposal);
/* Returns whether `part` is within the limits on size and accounts. */
bool builder_is_within_limits(const struct proposal_part *part, struct lookup_tables tables);
/* Builds the unsigned transaction, with its lookups resolved. */
[[nodiscard]] bool builder_build_transaction(struct transaction *out, struct span *serialized,
                                             struct call *call, const struct proposal_part *part,
                                             struct lookup_tables tables,
                                             const struct pubkey *blockhash);

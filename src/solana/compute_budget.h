/* Compute Budget instructions, and the priority fee that they set. Safe from any thread. */
#pragma once
#include "solana/transaction.h"

enum { MAX_COMPUTE_UNITS = 1400000, SIGNATURE_FEE = 5000, MICRO_LAMPORTS = 1000000 };
/* The first byte of a Compute Budget instruction. */
enum { BUDGET_HEAP_SIZE = 1, BUDGET_UNIT_LIMIT, BUDGET_UNIT_PRICE, BUDGET_DATA_LIMIT };

/* Returns the BUDGET_ constant of a well-formed Compute Budget instruction, or 0 for any other. */
unsigned compute_budget_get_setting(const struct transaction *transaction,
                                    const struct compiled_instruction *instruction);
/* Returns the instruction that sets the BUDGET_ constant `setting` to `value`. */
struct instruction compute_budget_create_instruction(struct arena *arena, unsigned setting,
                                                     uint64_t value);
/* Returns an upper bound on the units that `transaction` gets if it sets no limit. */
uint64_t compute_budget_get_default_limit(const struct transaction *transaction);
/* Returns an upper bound on the priority fee of `transaction`, in lamports. */
uint64_t compute_budget_get_max_priority_fee(const struct transaction *transaction);

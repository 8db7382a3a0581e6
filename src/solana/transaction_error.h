/* Formats the error of a failed transaction. Safe from any thread. */
#pragma once
#include "solana/transaction.h"

struct transaction_error {
    /* For example, "Instruction 0 failed in the System program: the account has too little SOL
     * (error 1)". Contains no text from a program's logs. */
    const char *message;
    int instruction; /* a zero-based index, or -1 for a transaction-level error */
    bool has_program, has_code;
    struct pubkey program; /* the innermost program that failed */
    uint32_t code;         /* that program's custom error code */
};

/* `err` is a node's TransactionError, and not null. `logs` and `transaction` may each be nullptr.
 * Without logs, a code may come from a program that `program` called. */
struct transaction_error transaction_error_read(struct arena *arena, const cJSON *err,
                                                const cJSON *logs,
                                                const struct transaction *transaction);

/* Parses a "Program <id> <remainder>" line from the runtime. A program cannot forge one, because
 * its output is prefixed with "Program log:" or similar. */
bool transaction_log_parse_line(struct pubkey *program, struct span *remainder, struct span line);
/* Returns whether the node omitted lines from `logs`, which may be nullptr. */
bool transaction_log_is_truncated(const cJSON *logs);

/* Returns {name, message?} for an error that the Anchor framework raises inside a program, or
 * nullptr if `code` is not one. */
cJSON *transaction_find_anchor_error(struct arena *arena, uint32_t code);

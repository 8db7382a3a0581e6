/* A program instruction, and its JSON form:
 * {programId, accounts: [{pubkey, isSigner, isWritable}], data}, with `data` in base64. */
#pragma once
#include "solana/key.h"

struct account_meta {
    struct pubkey key;
    bool is_signer, is_writable;
};

struct instruction {
    struct pubkey program;
    struct account_meta *accounts;
    size_t account_count;
    struct span data;
};

/* Parses `node`. Every member is required, and no other is allowed. Fails `call` as `invalid`, with
 * a path that starts with `name`, as in "instructions[0].accounts[2].pubkey". */
[[nodiscard]] bool instruction_from_json(struct instruction *out, struct call *call,
                                         const char *name, const cJSON *node);
/* Parses each item of `array`, which may be empty, with instruction_from_json. */
[[nodiscard]] bool instructions_from_json(struct instruction **out, size_t *count,
                                          struct call *call, const char *name, const cJSON *array);
/* Appends `list`, the argument `remainingAccounts`: nullptr, or an array of
 * {pubkey, isSigner?, isWritable?}. */
[[nodiscard]] bool instruction_append_remaining_accounts(struct instruction *instruction,
                                                         struct call *call, const cJSON *list);

cJSON *instruction_to_json(struct arena *arena, const struct instruction *instruction);
cJSON *instructions_to_json(struct arena *arena, const struct instruction *instructions,
                            size_t count);

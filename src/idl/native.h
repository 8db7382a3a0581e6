/* Decodes and builds the instructions of the native programs, and decodes stake and nonce accounts.
 * No I/O; safe from any thread.
 *
 * The layouts are compiled in, so names are trusted. String values, such as a memo, are not. Values
 * are as in borsh.h, except that a decoded enum variant without fields is its name. */
#pragma once
#include "solana/instruction.h"

enum name_style {
    NAME_STYLE_CANONICAL, /* "transferChecked", with an amount of "5" */
    NAME_STYLE_DISPLAY,   /* "Transfer tokens", with "5 base units", and with strings quoted */
};

/* Returns {name, args, accounts: [name], extraBytes?}, or nullptr if the instruction is unknown or
 * its data is invalid. `accounts` names the first accounts, and may be longer or shorter than the
 * instruction's list. Each of a token `batch`'s `args.instructions` has `accountCount` and,
 * if it is known, the members above. An all-zero key counts as unresolved. */
cJSON *native_decode_instruction(struct arena *arena, const struct instruction *instruction,
                                 enum name_style style);

/* Returns {type: "stake" or "nonce", state, ...}, or nullptr for any other account. */
cJSON *native_decode_account(struct arena *arena, const struct pubkey *owner, struct span data);

/* Builds the instruction `name` of `program`. `values` has its arguments and its accounts by name,
 * and optionally `multisigSigners` and `remainingAccounts`. An account with a fixed address has it
 * by default or, if it is optional, for the value true. Fails `call` as `invalid`. */
[[nodiscard]] bool native_build_instruction(struct instruction *out, struct call *call,
                                            const struct pubkey *program, const char *name,
                                            const cJSON *values);

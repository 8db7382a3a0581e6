/* A list of warnings for the signer: [{kind, account, title, text}]. `title` says what happens, and
 * `text` its consequence. Neither has untrusted text. */
#pragma once
#include "solana/key.h"

struct warning_list {
    struct arena *arena;
    cJSON *items;
};

/* Appends a warning about `account`, unless the list has an identical one. */
PRINTF_LIKE(5)
void warning_append(struct warning_list list, const char *kind, const struct pubkey *account,
                    const char *title, const char *format, ...);
bool warning_exists(struct warning_list list, const char *kind, const struct pubkey *account);

/* Summarizes a transaction's balance changes for the signer, as rows of
 * {kind, label, text, address?, mint?}, in this order of kinds:
 *
 *   sent, received  The signer's net change in each asset, without the network fee and rent
 *   recipient       What another `address` gains
 *   change          Anything else that it does
 *   cost            Fees and rent
 *
 * No I/O. The input is a simulation, or a transaction that has landed. */
#pragma once
#include "solana/rpc/simulate.h"

struct summary_input {
    const struct pubkey *signer;
    const struct account_change *changes;
    size_t change_count;
    uint64_t fee;      /* in lamports; the signer's balance change includes it */
    int64_t unix_time; /* for scaled amounts */
    const struct account *rent_sysvar;
    cJSON *other_rows; /* of the kind `change`, or nullptr */
};

cJSON *summary_create(struct arena *arena, const struct summary_input *input);
/* Appends {kind, label, text} to `rows`, and returns it. */
cJSON *summary_append_row(cJSON *rows, struct arena *arena, const char *kind, const char *label,
                          const char *text);

/* The addresses of the programs that every cluster has. */
#pragma once
#include "solana/key.h"

extern const struct pubkey system_program, token_program, token_2022_program,
    associated_token_program, compute_budget_program, lookup_table_program, memo_program,
    memo_v1_program, memo_v4_program, stake_program, upgradeable_loader_program;

bool program_is_token(const struct pubkey *program);
bool program_is_memo(const struct pubkey *program);
/* Returns a name such as "System" or "Token-2022", or nullptr if `program` is not built in. */
const char *program_get_name(const struct pubkey *program);
/* Returns "the System program" or "program ADDRESS", for use in a message. */
const char *program_format_name(struct arena *arena, const struct pubkey *program);

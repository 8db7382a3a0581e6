/* Formats the `solua approve` command that signs a proposal of this server. */
#pragma once
#include "base/arena.h"

/* The command selects this server's store and RPC node. If a setting for them may have a
 * credential, it has the placeholder `--env-file SERVER_ENV_FILE` instead. That also replaces the
 * state directory, unless `is_local`: only this machine can request the review. */
const char *approve_command_format(struct arena *arena, const char *proposal_id, bool is_local);

/* The implementation of `solua freeze` and `solua unfreeze`. */
#pragma once
#include "cli/command.h"

/* Returns the exit status. */
int freeze_command_run(const struct invocation *invocation, bool is_frozen);

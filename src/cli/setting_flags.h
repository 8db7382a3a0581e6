/* Which settings each command reads. A flag for any other setting is rejected. */
#pragma once
#include "cli/command.h"
#include "core/settings.h"

/* Returns whether `setting` has a flag that `command` accepts. */
bool command_takes_setting(const struct command *command, const struct setting *setting);

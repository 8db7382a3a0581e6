#include "cli/freeze_command.h"

static int run_unfreeze(const struct invocation *invocation)
{
    return freeze_command_run(invocation, false);
}

const struct command command_unfreeze = {
    .name = "unfreeze",
    .usage = "[NAME]",
    .summary = "End the freeze of all callers, or that of one token",
    .details = "The freeze of one token outlasts the end of the general freeze.",
    .run = run_unfreeze,
};

#include "cli/freeze_command.h"

static int run_freeze(const struct invocation *invocation)
{
    return freeze_command_run(invocation, true);
}

const struct command command_freeze = {
    .name = "freeze",
    .usage = "[NAME]",
    .summary = "Stop every write below operator, or those of one token",
    .details = "It applies at once to every process with the same store, and also to running calls "
               "that have not sent their write. Reads continue.",
    .run = run_freeze,
};

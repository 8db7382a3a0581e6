#include "cli/reference.h"

static int run_manual(const struct invocation *invocation)
{
    if (invocation->argument_count)
        return command_fail_usage(invocation, "manual takes no arguments");
    return reference_print(invocation->arena, "cli/templates/manual.lua", nullptr);
}

const struct command command_manual = {
    .name = "manual",
    .usage = "",
    .summary = "Print the man page",
    .details = "Read it with: solua manual | man -l -",
    .run = run_manual,
    .tolerates_bad_settings = true,
};

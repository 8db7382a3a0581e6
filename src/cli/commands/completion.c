/* Each shell's script is a generated table of candidates plus a function from completion/. */
#include "base/embedded.h"
#include "cli/reference.h"
#include <stdio.h>
#include <stdlib.h>

static int run_completion(const struct invocation *invocation)
{
    const char *shell = invocation->argument_count == 1 ? invocation->arguments[0] : "";
    struct span function =
        embedded_find(arena_format(invocation->arena, "cli/completion/%s.txt", shell));
    if (!function.data)
        return command_fail_usage(invocation, "Name one shell: bash, zsh or fish");
    int status = reference_print(invocation->arena, "cli/templates/completion.lua", shell);
    return fputs(function.data, stdout) < 0 || fflush(stdout) ? EXIT_FAILURE : status;
}

const struct command command_completion = {
    .name = "completion",
    .usage = "bash|zsh|fish",
    .summary = "Print a shell's completion script",
    .details = "Installing solua puts these in place. Otherwise: source <(solua completion bash)",
    .run = run_completion,
    .tolerates_bad_settings = true,
};

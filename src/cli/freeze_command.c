#include "cli/freeze_command.h"
#include "auth/freeze_change.h"
#include "base/os/clock.h"
#include <stdio.h>
#include <stdlib.h>

enum { TIMEOUT_MS = 30000 };

int freeze_command_run(const struct invocation *invocation, bool is_frozen)
{
    if (invocation->argument_count > 1)
        return command_fail_usage(invocation, "%s takes at most one NAME",
                                  invocation->command->name);
    const char *name = invocation->argument_count ? invocation->arguments[0] : nullptr;
    struct call call = {.arena = invocation->arena,
                        .deadline_ms = clock_get_monotonic_ms() + TIMEOUT_MS};
    const cJSON *freezes = freeze_change_apply(&call, name, is_frozen);
    if (!freezes)
        return command_fail("%s", call.error.message);
    if (!json_get_first_child(freezes))
        puts("No caller is frozen.");
    JSON_FOR_EACH (freeze, freezes)
        printf("Frozen: %s\n", strcmp(freeze->string, FREEZE_ALL) == 0
                                   ? "every caller below operator"
                                   : freeze->string);
    /* A freeze in another store than the server's stops nothing. */
    struct store_health health;
    if (store_check(&health, &call, false))
        printf("Store: %s, %s\n", health.kind, health.detail);
    return EXIT_SUCCESS;
}

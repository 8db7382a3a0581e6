#include "core/environment.h"
#include "base/os/clock.h"

static const struct tool_permissions *use_loaded_secrets(struct call *,
                                                         const struct tool_permissions *declared)
{
    return declared;
}

const struct environment system_environment = {
    .get_unix_ms = clock_get_unix_ms,
    .sleep_ms = clock_sleep_ms,
    .resolve_secrets = use_loaded_secrets,
};

/* The transport, clock and secrets of a call. `solua test` supplies its own implementation. */
#pragma once
#include "core/caller.h"
#include <stdint.h>

struct call;
struct exchange;

struct environment {
    /* Runs `count` exchanges concurrently, until each has a `transport_status`. nullptr selects the
     * default of the HTTP client, libcurl. */
    void (*transport)(struct call *call, struct exchange *exchanges, size_t count);
    int64_t (*get_unix_ms)();
    void (*sleep_ms)(int64_t duration_ms);
    /* Returns the permissions that a tool runs with: `declared`, with the values of its secrets. */
    const struct tool_permissions *(*resolve_secrets)(struct call *call,
                                                      const struct tool_permissions *declared);
};

/* The network, the system clock, and the secrets that were read when each tool was loaded. */
extern const struct environment system_environment;

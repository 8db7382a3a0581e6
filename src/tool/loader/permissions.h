/* Resolves the settings, secrets and hosts that a tool declares against the environment. */
#pragma once
#include "tool/tool.h"

/* `fields` must be valid under fields.schema.json. With `mock_secrets`, each secret gets a
 * placeholder value and its variable is not read. */
[[nodiscard]] struct tool_error permissions_resolve(struct tool_permissions *permissions,
                                                    struct arena *arena, const cJSON *fields,
                                                    bool mock_secrets);
/* Appends the environment variable `name` to the secrets. Returns nullptr, or an error message. */
[[nodiscard]] const char *permissions_add_secret(struct tool_permissions *permissions,
                                                 struct arena *arena, const char *name,
                                                 bool mock_secrets);

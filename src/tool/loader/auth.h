/* Reads a tool's `auth` field. */
#pragma once
#include "core/caller.h"
#include "json/json.h"

/* Adds the credentials in `auth`, a table or a list of tables, and their secrets to `permissions`,
 * whose settings and hosts are resolved. Returns nullptr, or an error message. */
[[nodiscard]] const char *auth_resolve(struct tool_permissions *permissions, struct arena *arena,
                                       const cJSON *auth, bool mock_secrets);
/* Whether a credential in `auth` that is not optional has an unset secret. */
bool auth_lacks_secret(const cJSON *auth);

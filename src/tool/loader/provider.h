/* Builds a prompt or a resource from the table that its file returns. provider.lua has the rules.
 */
#pragma once
#include "tool/tool.h"

/* Returns the kind of the file whose dotted path is `name`, as in "_prompts.wallet_review". */
enum tool_kind provider_get_kind(const char *name);
/* Validates `fields`, and completes `provider`, whose `kind` is set. An error lives in `scratch`.
 */
[[nodiscard]] struct tool_error provider_apply_fields(struct tool *provider, struct arena *scratch,
                                                      const cJSON *fields);

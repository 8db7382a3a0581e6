/* Decides which tools a caller may list and call, for every front end. */
#pragma once
#include "tool/snapshot.h"

/* The server's own --only, --exclude and --read-only apply besides the caller's filter. */
bool authorization_can_list(const struct caller *caller, const struct tool *tool);
/* Fails `call` unless its caller may call `tool`. --only and --exclude do not apply to nested
 * calls, so that a stricter tool can wrap a hidden one. */
[[nodiscard]] bool authorization_check_call(struct call *call, const struct tool *tool);
/* Fails `call` unless its caller has at least `required_role`. `operation` starts the message. */
[[nodiscard]] bool authorization_check_role(struct call *call, enum role required_role,
                                            const char *operation);

/* Returns whether `caller` has the role of `provider`, and may list each of its `tools`. */
bool authorization_can_use_provider(const struct caller *caller, const struct snapshot *snapshot,
                                    const struct tool *provider);
/* Fails `call` unless `name` is one of the `tools` of `provider`. */
[[nodiscard]] bool authorization_check_declared(struct call *call, const struct tool *provider,
                                                const char *name);

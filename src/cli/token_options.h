/* Reads the options of `solua token add` and `update` into a token's record. Each function fails
 * `call` as `invalid`, with a message that names the option. */
#pragma once
#include "auth/token_store.h"
#include "cli/command.h"

[[nodiscard]] bool token_options_check_name(struct call *call, const char *name);
/* Sets the members of `record` for which an option is given. `record` must have a role. */
[[nodiscard]] bool token_options_apply(cJSON *record, struct call *call,
                                       const struct invocation *invocation);
/* Returns the secret from standard input under --stdin, and otherwise a random one; or nullptr. */
const char *token_options_get_secret(struct call *call, const struct invocation *invocation);
/* Sets the string member `name` of `record`, or removes the member if `value` is nullptr. */
void token_record_set(cJSON *record, struct arena *arena, const char *name, const char *value);

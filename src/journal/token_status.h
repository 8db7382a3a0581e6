/* The current state of a stored token, for an operator. `freezes` is the result of freeze_load. */
#pragma once
#include "auth/token_store.h"

bool token_status_is_frozen(const cJSON *record, const cJSON *freezes);
bool token_status_is_expired(const struct token *token);
/* Returns the token's record without the hash of its secret, and with `frozen` and `expired`. */
cJSON *token_status_to_json(struct arena *arena, const struct token *token, const cJSON *freezes);
/* Returns the token's limits as limits_describe does, or nullptr if the call has failed. */
cJSON *token_status_load_usage(struct call *call, const struct token *token);
/* If `token` is an identity grant, adds `identities` to `json`: {name, frozen?, usage} for each
 * identity that has signed in and now has this grant. */
[[nodiscard]] bool token_status_add_identities(cJSON *json, struct call *call,
                                               const struct token_list *list,
                                               const struct token *token, const cJSON *freezes);

/* `solua token add --reuse`: the new token inherits from the revoked one, and may only narrow it.
 */
#pragma once
#include "auth/token_store.h"

/* Fails as `invalid`, naming the option, if `record` could allow more than `previous`. */
[[nodiscard]] bool token_reuse_check(struct call *call, const cJSON *record,
                                     const struct token *previous);

/* The emergency stop: while a freeze is stored, no caller below operator starts a write. */
#pragma once
#include "store/store.h"
#include "json/json.h"

/* The name that stands for every caller below operator. */
#define FREEZE_ALL "*"

/* Returns {NAME: time}, with a member for each freeze, or nullptr if the call has failed. */
cJSON *freeze_load(struct call *call);
/* Returns the member of `freezes` that applies to `caller`, whatever its role, or nullptr. */
const cJSON *freeze_find(const cJSON *freezes, const struct caller *caller);
/* Adds or removes the freeze of `name`, and sets `*has_changed`. Call it inside a transaction. */
[[nodiscard]] bool freeze_set(bool *has_changed, struct call *call, const char *name,
                              bool is_frozen);

/* Fails unless `call->caller` may start a write now: it is not frozen, expired or revoked. It reads
 * the store, so a change applies at once on every replica. May run inside a transaction. */
[[nodiscard]] bool freeze_check_write(struct call *call);

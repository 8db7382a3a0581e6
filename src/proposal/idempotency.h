/* Keeps a repeated call from creating a second proposal. The journal entry of the call that creates
 * a proposal has its `proposalId`, and is committed first. */
#pragma once
#include "proposal/record.h"

/* Loads the proposal that the caller created with `key`, waiting for that call if it is running.
 * Sets `out->id` to nullptr if `key` is unused or nullptr. Fails as `invalid` if the running tool
 * or its arguments differ from that call's. */
[[nodiscard]] bool idempotency_find_proposal(struct proposal *out, struct call *call,
                                             const char *key);

/* Records `proposal`, which is not saved yet, in the call's entry. If a concurrent call has used
 * `key`, it replaces `proposal` by that call's and sets `*is_replay`. With no `key`, fails as
 * `duplicate` if the caller has just created an identical proposal that can still be executed.
 * `compares_arguments` identifies it by the tool and its arguments, not by its instructions. */
[[nodiscard]] bool idempotency_claim(bool *is_replay, struct proposal *proposal, struct call *call,
                                     const char *key, bool compares_arguments);
/* Undoes idempotency_claim for a proposal that was not saved. */
void idempotency_release(const struct proposal *proposal, struct call *call);

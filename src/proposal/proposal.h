/* Proposals: stored instructions that a user reviews and signs.
 *
 * Each function fails `call` on an error, and returns `json` in its arena. A proposal is
 * {proposalId, status, cluster, signer, expiresAt, reviewUrl, instructions, simulation, signature?,
 * error?, lookupTables?, newAccounts?}. A batch has `transactions` in place of `instructions`. */
#pragma once
#include "core/call.h"
#include "idl/proposal_draft.h"
#include "json/json.h"

/* Simulates the draft and stores it. A simulation that fails is reported in the proposal.
 * `idempotency_key` may be nullptr; if it was used before, the result is as for proposal_replay. */
[[nodiscard]] bool proposal_create(struct span *json, struct call *call,
                                   const struct proposal_draft *draft, const char *idempotency_key);
/* Returns the proposal that was created with `idempotency_key`, with `idempotentReplay`, or sets
 * `json->data` to nullptr. Call it before building a draft that the first proposal's execution
 * could have made invalid. */
[[nodiscard]] bool proposal_replay(struct span *json, struct call *call,
                                   const char *idempotency_key);

/* For a role below operator, these functions access only the caller's own proposals. */
[[nodiscard]] bool proposal_get(struct span *json, struct call *call, const char *id);
[[nodiscard]] bool proposal_cancel(struct span *json, struct call *call, const char *id);
/* Lists proposals, newest first, without instructions or simulation. `status` may be nullptr. */
[[nodiscard]] bool proposal_list(struct span *json, struct call *call, const char *status,
                                 size_t limit);

/* Returns the base URL of review pages for a server on `port`, such as "http://127.0.0.1:3008", or
 * nullptr if `port` is 0 and SOLUA_PUBLIC_URL is unset. A call without the hook
 * `get_review_base_url` uses it with the configured port. */
const char *proposal_format_base_url(struct arena *arena, unsigned port);

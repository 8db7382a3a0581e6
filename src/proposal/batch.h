/* A batch is one proposal with several transactions. Signing it stores a member record for each,
 * in the same commit that marks it as submitted. Each member is then confirmed like any proposal.
 */
#pragma once
#include "idl/proposal_draft.h"
#include "proposal/simulation.h"

enum { BATCH_MAX_TRANSACTIONS = 32 };

/* Packs the groups of `draft` into as few transactions as fit and succeed, sets `proposal->parts`,
 * and runs simulation_run_parts. Fails `call` as `invalid`, naming the group, if one is too large
 * or fails. */
[[nodiscard]] bool batch_pack_and_simulate(struct proposal *proposal, struct simulation *simulation,
                                           struct call *call, const struct proposal_draft *draft,
                                           struct rpc_simulate_options options);

const char *batch_get_member_id(struct arena *arena, const char *batch_id, size_t index);
/* Stores the submitted `batch` and its `members` atomically. Their versions are then stale. */
[[nodiscard]] enum store_result batch_save_submitted(struct proposal *batch, struct call *call,
                                                     const struct proposal *members);

/* Copies the status, signature and error of `member` to its item of a batch's `parts`. */
void batch_update_part(cJSON *part, struct arena *arena, const struct proposal *member);
/* Derives the status and the error of a signed batch from its parts. */
void batch_update_status(struct proposal *batch, struct arena *arena);

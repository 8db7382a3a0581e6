/* Validates a draft, and turns it into a proposal that is ready to store. */
#pragma once
#include "idl/proposal_draft.h"
#include "proposal/record.h"

/* Fills `out`, except its id, and simulates it. Fails `call` if the draft is invalid. A failed
 * simulation is an error only for a batch, or with bounds. */
[[nodiscard]] bool draft_prepare_proposal(struct proposal *out, struct call *call,
                                          const struct proposal_draft *draft);

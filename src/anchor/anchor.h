/* Operations on a program that has an Anchor IDL. Safe from any thread. An anchor_action accepts a
 * JSON object with the members listed for it, and appends its JSON result to `out`. */
#pragma once
#include "core/call.h"
#include "idl/proposal_draft.h"
#include "json/json.h"

typedef bool anchor_action(struct buffer *out, struct call *call, const cJSON *request);

/* {programId, instruction?, account?, fingerprint?}. Returns {programId, source, fingerprint,
 * name?, version?, docs?}, plus the requested `entry`, or else `instructions`, `accounts` and
 * `events`. */
[[nodiscard]] anchor_action anchor_get_metadata;
/* {address, programId?, account?} */
[[nodiscard]] anchor_action anchor_read;
/* {programId, account, where?, limit?, offset?} */
[[nodiscard]] anchor_action anchor_accounts;
/* {programId, instruction, args?, accounts?, remainingAccounts?, signer?, fingerprint?} */
[[nodiscard]] anchor_action anchor_instruction;
/* {instructions?, inner?, logs?, error?: {programId, code}}: best effort; see idl/annotator.h. */
[[nodiscard]] anchor_action anchor_annotate;
/* {programId, data, account?}: an account's bytes, in base64. */
[[nodiscard]] anchor_action anchor_decode;

struct anchor_draft {
    struct proposal_draft draft;
    bool is_discriminator_assumed; /* the IDL lists no discriminator for the instruction */
};

/* Builds a draft in the call's arena. `request` is that of anchor_instruction, plus
 * {note?, lookupTables?, newAccounts?, priorityFee?, bounds?, batch?}. */
[[nodiscard]] bool anchor_build_draft(struct anchor_draft *out, struct call *call,
                                      const cJSON *request);

/* Holding a call until an operator approves it. */
#pragma once
#include "journal/recorder.h"

/* The approval state of one tool in progress. `call->approval_frame` is that of the innermost. */
struct approval_frame {
    struct arena *arena; /* outlives the tool */
    struct approval_frame *parent;
    const char *tool;
    unsigned initial_write_count;
    const cJSON *approved; /* the record, if this is its run */
    bool has_compared_details;

    const char *reason; /* set when this tool asks to be held */
    const cJSON *details;
    /* {awaitingApproval, approvalId, expiresAt, tool}, once this tool or one that it called is
     * held. The tool must then not continue. */
    cJSON *hold;
};

/* Succeeds with `frame->reason` unset if the running tool is approved. Otherwise sets it, and the
 * tool must end. Fails if the tool has written, or was approved for other `details`. */
[[nodiscard]] bool approval_require(struct call *call, const char *reason, const cJSON *details);

/* Stores the call that `call->approval_frame` asks to hold, with the entry of `recorder`, and sets
 * the frame's `hold`. An identical open request is reused. */
[[nodiscard]] bool approval_create(struct call *call, struct recorder *recorder, const char *digest,
                                   const cJSON *args);

/* Deciding a held call. Each function returns the record, or nullptr if the call has failed. */
#pragma once
#include "core/call.h"
#include "json/json.h"

/* Runs the tool of `record` in `run`, whose caller is the requester, and sets `*result`. Sets
 * `*is_held` if that tool stopped at a nested call that needs approval. */
typedef bool approval_runner(struct span *result, bool *is_held, struct call *run,
                             const cJSON *record);

/* Runs the pending call `id` with `runner`, at most once. If the run fails, `call` fails with its
 * error. */
cJSON *approval_approve(struct call *call, const char *id, approval_runner *runner);
/* Ends the pending call `id` without running it. `note` may be nullptr. */
cJSON *approval_reject(struct call *call, const char *id, const char *note);
/* As approval_reject, for the requester. */
cJSON *approval_cancel(struct call *call, const char *id);

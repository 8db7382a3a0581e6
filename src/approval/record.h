/* Held calls in the store. A record is a JSON object:
 *
 *     approvalId, status, caller, role, tool, via?, arguments, reason, details?, createdAt,
 * expiresAt holdEntryId, runEntryId?    its entries in the journal decidedBy?, note?, endedAt?,
 * result?, resultOmitted?, error? internal                    {digest, fingerprint, tokenKey?,
 * grant?, runDeadline?, hasWritten?}
 *
 *     pending ─┬─ running ─┬─ succeeded, failed, outcome_unknown or superseded
 *              │           └─ pending, if the run was interrupted before its first write
 *              └─ rejected, cancelled or expired
 */
#pragma once
#include "store/store.h"
#include "json/json.h"

/* Returns whether `record` is pending or running. */
bool approval_is_open(const cJSON *record);
/* Returns whether `caller` made the request. Callers with no token also differ by role. */
bool approval_is_requester(const cJSON *record, const struct caller *caller);
/* Returns a copy of `record` without `internal`. */
cJSON *approval_build_public(struct arena *arena, const cJSON *record);

/* Sets the member `name` of `object` to `value`, or removes it if `value` is nullptr. */
void approval_set_member(cJSON *object, const char *name, cJSON *value);
/* Sets the status of `record`, and `endedAt` if that status is final. */
void approval_set_status(cJSON *record, const struct call *call, const char *status);
/* Sets the member `name` of `object` to the time in `delay_ms`. */
void approval_set_time(cJSON *object, const struct call *call, const char *name, int64_t delay_ms);

/* Inside a transaction: sets `*out` to the record `id`, or to nullptr if there is none. First
 * applies its expiry, or ends a run that is past its deadline. */
[[nodiscard]] bool approval_load(cJSON **out, struct call *call, const char *id);
/* Inside a transaction: stores `record` and its index entry. For a final status, also closes its
 * journal entry and queues its event. */
[[nodiscard]] bool approval_save(struct call *call, const cJSON *record);
/* Inside a transaction: queues the event for the status of `record`. */
[[nodiscard]] bool approval_append_event(struct call *call, const cJSON *record);
/* Inside a transaction: returns {approvalId: {fingerprint, dueAt}} for the open records of
 * `caller_name`, or nullptr if the call has failed. */
cJSON *approval_load_index(struct call *call, const char *caller_name);

/* As approval_load, outside a transaction. */
[[nodiscard]] bool approval_get(cJSON **out, struct call *call, const char *id);
/* Returns the open records of `caller_name`, or of all callers if it is nullptr. With `due_only`,
 * reads only those that are due to end. Returns nullptr if the call has failed. */
cJSON *approval_list_open(struct call *call, const char *caller_name, bool due_only);

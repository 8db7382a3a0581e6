/* Journal entries in the store. An entry is a JSON object:
 *
 *     id, time, caller, role, tool, traceId, parentId?, status, errorKind?, reason?,
 *     deadline     until which its call may run
 *     endedAt?     when its call ended; absent while it runs, and after a crash
 *     delivered?   whether the response reached the client's connection
 *     reserved?    {asset: base units}: the upper bound that counts against the caller's limits
 *     outflow?     {asset: base units}: what left. Setting it settles the reservation
 *
 * and the fields of a payment, such as walletId, asset, amount, decimals, recipient, txId and
 * signature. An entry is open while its status is `pending` or `awaiting_approval`, or its
 * reservation is unsettled. Only `delivered` changes after a known outcome is settled. */
#pragma once
#include "store/store.h"
#include "json/json.h"

enum journal_status {
    JOURNAL_PENDING,
    JOURNAL_AWAITING_APPROVAL,
    JOURNAL_SUCCEEDED,
    JOURNAL_FAILED,
    JOURNAL_OUTCOME_UNKNOWN,
    JOURNAL_STATUS_COUNT
};
extern const char *const journal_status_names[JOURNAL_STATUS_COUNT];

#define JOURNAL_NAMESPACE "journal"
/* Its keys are "FIELD/VALUE/ID" for each indexed field, and "open/ID". */
#define JOURNAL_INDEX_NAMESPACE "journal-index"
/* Its keys are "YYYY-MM-DD/CALLER/ASSET", and its values {payments, outflow, decimals?}. */
#define JOURNAL_TOTALS_NAMESPACE "journal-totals"

enum { JOURNAL_ID_BYTES = 32, JOURNAL_DAY_BYTES = sizeof "2000-01-01" - 1 };

/* Returns whether entries are indexed under the field value `value`, which may be nullptr. */
bool journal_is_indexed_value(const char *value);
/* Returns the prefix of the ids created at `unix_ms`. Ids sort by time. */
const char *journal_format_id_prefix(struct arena *arena, int64_t unix_ms);
const char *journal_generate_id(struct arena *arena, int64_t unix_ms);
/* Returns SOLUA_JOURNAL_DAYS in milliseconds. */
int64_t journal_get_retention_ms();

/* Returns the status of `entry`, or -1 if it has no valid one. */
int journal_entry_get_status(const cJSON *entry);
bool journal_entry_is_open(const cJSON *entry);
/* Replaces the members of `target` that `changes` has; a null removes one. */
void journal_entry_merge(cJSON *target, struct arena *arena, const cJSON *changes);

/* Returns the entry in `value`, or nullptr if the call has failed. */
cJSON *journal_entry_parse(struct call *call, struct span value);
/* Sets `*out` to the entry, or to nullptr if there is none. */
[[nodiscard]] bool journal_entry_load(cJSON **out, struct call *call, const char *id);
/* Inside a transaction: applies `changes` to `previous`, which is nullptr for a new entry, and
 * updates the indexes, the usage and the totals. Returns the entry, or nullptr on failure. */
cJSON *journal_entry_save(struct call *call, const cJSON *previous, const cJSON *changes);
/* Applies `changes` to the stored entry `id` in a transaction of its own. Sets `*out` to the
 * result, or to nullptr if there is no such entry. */
[[nodiscard]] bool journal_entry_update(cJSON **out, struct call *call, const char *id,
                                        const cJSON *changes);

#include "journal/events.h"
#include "base/string.h"
#include "event/outbox.h"
#include "journal/entry.h"
#include "solana/amount.h"

#define PAYMENT_FIELDS "walletId", "asset", "amount", "decimals", "recipient"

enum { LIMIT_EVENT_INTERVAL_MS = 3'600'000 };

bool journal_is_payment_field(const char *name)
{
    static const char *const names[] = {PAYMENT_FIELDS};
    return find_name_index(names, COUNT(names), name) >= 0;
}

/* Returns "TOOL by CALLER", followed by the payment if `source` has one. */
static const char *describe_call(struct arena *arena, const cJSON *source)
{
    const char *tool = json_get_string(source, "tool"), *asset = json_get_string(source, "asset");
    const char *recipient = json_get_string(source, "recipient");
    const cJSON *amount = json_get(source, "amount");
    struct buffer text = {.arena = arena};
    buffer_append_format(&text, "%s by %s", tool ? tool : "a call",
                         json_get_string(source, "caller"));
    uint64_t units, decimals;
    if (!asset || !amount || !string_to_unsigned(&units, span_from_string(amount->valuestring)))
        return buffer_to_span(&text).data;
    bool has_decimals = json_to_unsigned(&decimals, json_get(source, "decimals")) &&
                        decimals <= AMOUNT_MAX_DECIMALS;
    char number[AMOUNT_STRING_SIZE];
    buffer_append_format(&text, " (%s %s%s%s%s)",
                         amount_format(number, units, has_decimals ? (unsigned)decimals : 0),
                         has_decimals ? "" : "base units of ", asset, recipient ? " to " : "",
                         recipient ? recipient : "");
    return buffer_to_span(&text).data;
}

bool journal_append_approval_event(struct call *call, const cJSON *source, bool is_pending)
{
    static const char *const fields[] = {"approvalId",   "txId",   "status",    "caller",
                                         "tool",         "reason", "expiresAt", "decidedBy",
                                         PAYMENT_FIELDS, nullptr};
    const char *id = json_get_string(source, "approvalId");
    const char *subject = describe_call(call->arena, source);
    const char *reason = json_get_string(source, "reason");
    const char *text =
        is_pending ? arena_format(call->arena, "Approval %s is pending for %s: %s", id, subject,
                                  reason ? reason : "the platform's policy holds it")
                   : arena_format(call->arena, "Approval %s for %s ended with the status %s", id,
                                  subject, json_get_string(source, "status"));
    return outbox_append(call, &(struct event){is_pending ? "approval.pending" : "approval.ended",
                                               text, source, fields});
}

static bool append_unknown_outcome(struct call *call, const cJSON *entry)
{
    static const char *const fields[] = {"id",   "caller",       "tool", "traceId",
                                         "txId", PAYMENT_FIELDS, nullptr};
    const char *text =
        arena_format(call->arena, "The outcome of %s is unknown: see journal entry %s",
                     describe_call(call->arena, entry), json_get_string(entry, "id"));
    return outbox_append(call, &(struct event){"call.outcome_unknown", text, entry, fields});
}

/* The approvalId of a transaction that the platform holds is its txId. */
static bool append_platform_approval(struct call *call, const cJSON *entry, bool is_pending)
{
    cJSON *source = json_copy(call->arena, entry), *changes = json_new_object(call->arena);
    json_add_string(call->arena, changes, "approvalId", json_get_string(entry, "txId"));
    journal_entry_merge(source, call->arena, changes);
    return journal_append_approval_event(call, source, is_pending);
}

bool journal_append_events(struct call *call, const cJSON *previous, const cJSON *entry)
{
    int previous_status = journal_entry_get_status(previous);
    int status = journal_entry_get_status(entry);
    if (status == previous_status || json_get(entry, "replayOf"))
        return true;
    bool is_pending = status == JOURNAL_AWAITING_APPROVAL;
    if ((is_pending || previous_status == JOURNAL_AWAITING_APPROVAL) &&
        json_get_string(entry, "txId") && !append_platform_approval(call, entry, is_pending))
        return false;
    return status != JOURNAL_OUTCOME_UNKNOWN || append_unknown_outcome(call, entry);
}

void journal_report_limit(const struct call *call)
{
    static const char *const fields[] = {"caller",    "asset",     "limit",       "period",
                                         "requested", "remaining", "availableAt", nullptr};
    struct arena *arena = call->arena;
    if (call->error.kind != ERROR_FORBIDDEN || !call->error.data.data)
        return;
    cJSON *data = json_parse_lenient(arena, call->error.data, &(struct json_error){});
    const char *name = call->caller->name, *asset = json_get_string(data, "asset");
    const char *period = json_get_string(data, "period");
    if (!asset || !period)
        return;
    json_add_string(arena, data, "caller", name);
    const char *text =
        arena_format(arena, "%s reached its limit of %s %s per %s: it requested %s, and %s remains",
                     name, json_get_string(data, "limit"), asset, period,
                     json_get_string(data, "requested"), json_get_string(data, "remaining"));
    outbox_append_throttled(call, &(struct event){"limit.reached", text, data, fields},
                            arena_format(arena, "limit/%s/%s/%s", name, asset, period),
                            LIMIT_EVENT_INTERVAL_MS);
}

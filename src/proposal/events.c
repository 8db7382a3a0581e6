#include "proposal/events.h"
#include "event/outbox.h"

/* Keys are "EXPIRY_TIME/ID", and values the id of a proposal that has not ended. */
#define EXPIRY_NAMESPACE "proposals-expiring"

enum { MAX_EXPIRY_BATCH = 64 };

struct change {
    const char *namespace;
    struct store_entry entry;
    int64_t ttl_ms;
    const struct proposal *proposal;
    enum store_result result;
};

static const char *format_expiry_key(struct arena *arena, uint64_t unix_ms, const char *id)
{
    return arena_format(arena, "%012jx/%s", (uintmax_t)unix_ms, id);
}

/* Omits the note and the error, which are the text of a caller or of a program. */
static bool append_event(struct call *call, const struct proposal *proposal, bool is_pending)
{
    static const char *const fields[] = {"proposalId", "status", "caller",    "tool",
                                         "cluster",    "signer", "expiresAt", nullptr};
    cJSON *source = proposal_build_summary(call->arena, proposal);
    json_add_string(call->arena, source, "caller", proposal->caller);
    json_add_string(call->arena, source, "tool", proposal->tool);
    const char *text =
        arena_format(call->arena, "Proposal %s by %s %s %s", proposal->id, proposal->caller,
                     is_pending ? "awaits the signature of" : "ended with the status",
                     json_get_string(source, is_pending ? "signer" : "status"));
    return outbox_append(call, &(struct event){is_pending ? "proposal.pending" : "proposal.ended",
                                               text, source, fields});
}

static bool apply_change(struct call *call, void *context)
{
    struct change *change = context;
    const struct proposal *proposal = change->proposal;
    struct store_entry entry = change->entry;
    change->result = store_put(call, change->namespace, &entry, change->ttl_ms);
    if (change->result != STORE_OK)
        return change->result == STORE_CONFLICT;
    bool is_pending = proposal->status == PROPOSAL_PENDING;
    struct store_entry expiry = {format_expiry_key(call->arena, proposal->expires_at, proposal->id),
                                 span_from_string(proposal->id), STORE_ANY_VERSION};
    return (is_pending ? store_put(call, EXPIRY_NAMESPACE, &expiry, PROPOSAL_RETENTION_MS)
                       : store_delete(call, EXPIRY_NAMESPACE, expiry.key, STORE_ANY_VERSION)) ==
               STORE_OK &&
           append_event(call, proposal, is_pending);
}

enum store_result proposal_put_with_event(struct call *call, const char *namespace,
                                          const struct store_entry *entry, int64_t ttl_ms,
                                          const struct proposal *proposal)
{
    struct change change = {namespace, *entry, ttl_ms, proposal, STORE_FAILED};
    return store_transact(call, apply_change, &change) ? change.result : STORE_FAILED;
}

void proposal_expire_due(struct call *call)
{
    struct store_range due = {
        .first = "",
        .end = format_expiry_key(call->arena, (uint64_t)call_get_unix_ms(call), ""),
        .max_count = MAX_EXPIRY_BATCH};
    struct store_entry *entries;
    struct proposal proposal;
    size_t count;
    if (!store_scan(&entries, &count, call, EXPIRY_NAMESPACE, &due))
        return;
    /* Loading a proposal applies its expiry. */
    for (size_t i = 0; i < count; i++)
        if (proposal_load(&proposal, call, entries[i].value.data) &&
            store_delete(call, EXPIRY_NAMESPACE, entries[i].key, STORE_ANY_VERSION) == STORE_FAILED)
            return;
}

#include "proposal/proposal.h"
#include "base/string.h"
#include "core/log.h"
#include "core/settings.h"
#include "proposal/builder.h"
#include "proposal/caller_index.h"
#include "proposal/confirmation.h"
#include "proposal/draft.h"
#include "proposal/idempotency.h"
#include "proposal/signing.h"
#include "proposal/summary.h"
#include "json/write.h"

enum { CANCEL_TIMEOUT_MS = 2000, MAX_LISTED_RECIPIENTS = 3 };

const char *proposal_format_base_url(struct arena *arena, unsigned port)
{
    if (settings.public_url)
        return settings.public_url;
    const char *host = strcmp(settings.bind, "0.0.0.0") == 0 ? "127.0.0.1" : settings.bind;
    return port ? arena_format(arena, "http://%s:%u", host, port) : nullptr;
}

static const char *format_review_url(struct call *call, const struct proposal *proposal)
{
    struct arena *arena = call->arena;
    const char *base_url = call->hooks.get_review_base_url
                               ? call->hooks.get_review_base_url(arena)
                               : proposal_format_base_url(arena, (unsigned)settings.port);
    struct span base = span_from_string(base_url ? base_url : "");
    base.len -= span_ends_with(base, "/");
    return arena_format(arena, "%.*s/review/%s", SPAN_ARG(base), proposal->secret);
}

/* Keeps the result of a batch small. Its review shows every change. */
static void remove_changes_of_others(cJSON *changes)
{
    for (cJSON *change = json_get_first_child(changes), *next; change; change = next) {
        next = change->next;
        if (!json_get_boolean(change, "yours") && !json_get_boolean(change, "alarm"))
            json_remove(changes, change);
    }
}

/* Replaces the recipients after the first few with a row that counts them. */
static void truncate_recipients(struct arena *arena, cJSON *rows)
{
    size_t count = 0;
    cJSON *last = nullptr;
    for (cJSON *row = json_get_first_child(rows), *next; row; row = next) {
        next = row->next;
        if (!json_member_equals(row, "kind", "recipient") || ++count <= MAX_LISTED_RECIPIENTS)
            continue;
        if (last)
            json_remove(rows, last);
        last = row;
    }
    if (count > MAX_LISTED_RECIPIENTS + 1)
        json_assign(last, summary_append_row(json_new_array(arena), arena, "recipient", "To",
                                             arena_format(arena, "%zu more recipients",
                                                          count - MAX_LISTED_RECIPIENTS)));
}

static bool serialize_proposal(struct span *json, struct call *call,
                               const struct proposal *proposal)
{
    struct arena *arena = call->arena;
    cJSON *result = proposal_build_summary(arena, proposal);
    json_add_string(arena, result, "reviewUrl", format_review_url(call, proposal));
    cJSON *simulation = json_copy(arena, proposal->simulation);
    truncate_recipients(arena, json_get(simulation, "summary"));
    if (proposal->parts) {
        remove_changes_of_others(json_get(simulation, "changes"));
    } else {
        size_t count;
        struct proposal_part part = {.proposal = *proposal,
                                     .unit_limit =
                                         (uint32_t)proposal_get_number(simulation, "unitLimit")};
        const struct instruction *instructions = builder_list_instructions(&count, arena, &part);
        json_add(result, "instructions", instructions_to_json(arena, instructions, count));
    }
    if (proposal->lookup_tables)
        json_add(result, "lookupTables", json_copy(arena, proposal->lookup_tables));
    if (proposal->new_accounts)
        json_add(result, "newAccounts", json_copy(arena, proposal->new_accounts));
    json_add(result, "simulation", simulation);
    *json = json_print(arena, result);
    return true;
}

static bool check_write_permission(struct call *call)
{
    return !call->permissions || call->permissions->effect != EFFECT_READ ||
           call_fail(call, ERROR_TOOL_ERROR,
                     "%s has the effect \"read\", so it may not create or cancel a proposal",
                     call->permissions->tool);
}

static bool serialize_current_state(struct span *json, struct call *call, struct proposal *proposal)
{
    struct cluster cluster;
    return rpc_get_cluster(&cluster, call) && proposal_check_cluster(proposal, call, &cluster) &&
           confirmation_poll(proposal, call) && serialize_proposal(json, call, proposal);
}

static bool serialize_replay(struct span *json, struct call *call, struct proposal *proposal)
{
    if (!serialize_current_state(json, call, proposal))
        return false;
    json->len -= strlen("}");
    *json = span_from_string(
        arena_format(call->arena, "%.*s,\"idempotentReplay\":true}", SPAN_ARG(*json)));
    return true;
}

bool proposal_replay(struct span *json, struct call *call, const char *idempotency_key)
{
    struct proposal proposal;
    *json = (struct span){};
    return check_write_permission(call) &&
           idempotency_find_proposal(&proposal, call, idempotency_key) &&
           (!proposal.id || serialize_replay(json, call, &proposal));
}

bool proposal_create(struct span *json, struct call *call, const struct proposal_draft *draft,
                     const char *idempotency_key)
{
    struct proposal proposal = {};
    bool is_replay;
    if (!proposal_replay(json, call, idempotency_key))
        return false;
    if (json->data)
        return true;
    if (!draft_prepare_proposal(&proposal, call, draft))
        return false;
    proposal_generate_id(&proposal, call->arena);
    /* The instructions also differ in each call if they have one-time keys, or come from a quote.
     */
    bool compares_arguments =
        draft->deduplicates_by_arguments || proposal.new_accounts || proposal.bounds;
    if (!idempotency_claim(&is_replay, &proposal, call, idempotency_key, compares_arguments))
        return false;
    if (is_replay)
        return serialize_replay(json, call, &proposal);
    if (!caller_index_add(call, &proposal)) {
        idempotency_release(&proposal, call);
        return false;
    }
    if (proposal_save(&proposal, call) != STORE_OK) {
        if (call->error.kind != ERROR_OUTCOME_UNKNOWN)
            idempotency_release(&proposal, call);
        caller_index_release(call, &proposal);
        return false;
    }
    write_tracker_record(call);
    log_event(LOG_INFO, "proposal made", "proposalId", proposal.id, "caller", proposal.caller,
              "traceId", call->trace_id, nullptr);
    return serialize_proposal(json, call, &proposal);
}

/* Returns the same error for another caller's proposal as for a missing one. */
static bool load_for_caller(struct proposal *out, struct call *call, const char *id)
{
    if (!proposal_load(out, call, id))
        return false;
    if (out->id &&
        (call->caller->role == ROLE_OPERATOR || strcmp(out->caller, call->caller->name) == 0))
        return true;
    struct cluster cluster;
    const char *cluster_name = rpc_get_cluster(&cluster, call) ? cluster.name : "this server";
    call_fail(call, ERROR_INVALID, "You have no proposal %s on %s",
              string_format_excerpt(call->arena, span_from_string(id), 64), cluster_name);
    return false;
}

bool proposal_get(struct span *json, struct call *call, const char *id)
{
    struct proposal proposal;
    return load_for_caller(&proposal, call, id) && serialize_current_state(json, call, &proposal);
}

/* Succeeds if the RPC is unavailable, so that an outage cannot prevent a cancellation. */
static bool check_same_cluster(const struct proposal *proposal, struct call *call)
{
    struct cluster cluster;
    struct call child_call = call_create_child(call, CANCEL_TIMEOUT_MS);
    return !rpc_get_cluster(&cluster, &child_call) ||
           proposal_check_cluster(proposal, call, &cluster);
}

bool proposal_cancel(struct span *json, struct call *call, const char *id)
{
    struct proposal proposal;
    if (!check_write_permission(call) || !load_for_caller(&proposal, call, id) ||
        !check_same_cluster(&proposal, call) || !call_begin_write(call) ||
        !signing_reject(&proposal, call,
                        arena_format(call->arena, "Cancelled by %s", call->caller->name)))
        return false;
    write_tracker_record(call);
    return serialize_proposal(json, call, &proposal);
}

bool proposal_list(struct span *json, struct call *call, const char *status, size_t limit)
{
    struct arena *arena = call->arena;
    struct cluster cluster;
    struct caller_index_entry *entries;
    size_t count;
    int requested_status = find_name_index(proposal_status_names, PROPOSAL_STATUS_COUNT, status);
    if (status && requested_status < 0)
        return call_fail(call, ERROR_INVALID, "status %s is not a proposal status",
                         string_format_excerpt(arena, span_from_string(status), 64));
    const char *caller = call->caller->role == ROLE_OPERATOR ? nullptr : call->caller->name;
    if (!rpc_get_cluster(&cluster, call) ||
        !caller_index_list(&entries, &count, call, &cluster, caller))
        return false;
    cJSON *list = json_new_array(arena);
    for (size_t i = 0; i < count && limit; i++) {
        struct proposal proposal;
        if (!call_check_active(call) || !proposal_load(&proposal, call, entries[i].id))
            return false;
        if (!proposal.id || (status && (int)proposal.status != requested_status))
            continue;
        cJSON *summary = json_push(list, proposal_build_summary(arena, &proposal));
        json_add_string(arena, summary, "reviewUrl", format_review_url(call, &proposal));
        json_add_string(arena, summary, "caller", proposal.caller);
        json_add_string(arena, summary, "tool", proposal.tool);
        limit--;
    }
    *json = json_print(arena, list);
    return true;
}

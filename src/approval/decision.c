#include "approval/decision.h"
#include "approval/record.h"
#include "auth/freeze.h"
#include "auth/grant.h"
#include "auth/identity.h"
#include "base/string.h"
#include "journal/recorder.h"
#include "json/write.h"

enum { STORE_TIMEOUT_MS = 5000, MAX_RESULT_BYTES = 262144, MAX_NOTE_BYTES = 500 };

/* Inside a transaction, or not if `load` is approval_get. */
static cJSON *load_pending(struct call *call, const char *id, typeof(approval_load) *load)
{
    cJSON *record;
    if (!load(&record, call, id))
        return nullptr;
    if (!record ||
        (call->caller->role != ROLE_OPERATOR && !approval_is_requester(record, call->caller)))
        call_fail(call, ERROR_INVALID, "No approval has the approvalId %s",
                  string_format_excerpt(call->arena, span_from_string(id), 100));
    else if (!json_member_equals(record, "status", "pending"))
        call_fail(call, ERROR_INVALID, "Approval %s is not pending: its status is %s", id,
                  json_get_string(record, "status"));
    else
        return record;
    return nullptr;
}

struct decision {
    const char *id, *status, *note;
    const char *run_entry_id;
    int64_t run_timeout_ms;
    cJSON *record;
};

static bool apply_decision(struct call *call, void *context)
{
    struct decision *decision = context;
    cJSON *record = decision->record = load_pending(call, decision->id, approval_load);
    if (!record)
        return false;
    if (strcmp(decision->status, "cancelled") == 0 && !approval_is_requester(record, call->caller))
        return call_fail(call, ERROR_FORBIDDEN,
                         "Only its requester can cancel approval %s; use approval.reject",
                         decision->id);
    approval_set_status(record, call, decision->status);
    json_add_string(call->arena, record, "decidedBy", call->caller->name);
    json_add_string(call->arena, record, "note", decision->note);
    json_add_string(call->arena, record, "runEntryId", decision->run_entry_id);
    if (decision->run_entry_id)
        approval_set_time(json_get(record, "internal"), call, "runDeadline",
                          decision->run_timeout_ms + STORE_TIMEOUT_MS);
    return approval_save(call, record);
}

static cJSON *store_decision(struct call *call, struct decision decision)
{
    struct recorder *recorder = recorder_get_current(call);
    if (recorder && !json_get(recorder->changes, "approvalId") && strlen(decision.id) < 100)
        json_add_string(recorder->arena, recorder->changes, "approvalId", decision.id);
    if (!call_begin_write(call) || !store_transact(call, apply_decision, &decision))
        return nullptr;
    write_tracker_record_store_change(call);
    return decision.record;
}

static bool check_operator(struct call *call)
{
    return call->caller->role == ROLE_OPERATOR ||
           call_fail(call, ERROR_FORBIDDEN,
                     "Only an operator can approve or reject a call; %s has the role %s",
                     call->caller->name, role_names[call->caller->role]);
}

cJSON *approval_reject(struct call *call, const char *id, const char *note)
{
    if (note)
        note = string_format_excerpt(call->arena, span_from_string(note), MAX_NOTE_BYTES);
    return check_operator(call)
               ? store_decision(call,
                                (struct decision){.id = id, .status = "rejected", .note = note})
               : nullptr;
}

cJSON *approval_cancel(struct call *call, const char *id)
{
    return store_decision(call, (struct decision){.id = id, .status = "cancelled"});
}

/* The claims of the request must still select the same grant, and those of the identity's latest
 * sign-in must select one. */
static bool load_identity(struct caller *out, struct call *call, const struct token_list *list,
                          const cJSON *record)
{
    const cJSON *internal = json_get(record, "internal");
    const char *name = json_get_string(record, "caller");
    const cJSON *latest_claims = identity_load_claims(call, name);
    if (!latest_claims || !identity_find_grant(list, call, latest_claims) ||
        !identity_resolve(out, call, list, json_get(internal, "claims"))) {
        if (call->error.kind == ERROR_FORBIDDEN)
            call->error.kind = ERROR_UNAUTHORIZED;
        return false;
    }
    return json_member_equals(internal, "tokenKey", out->token_key) ||
           call_fail(call, ERROR_UNAUTHORIZED, "The grant of %s was replaced after the request",
                     name);
}

/* Sets `*out` to the requester as it is now. A rotated token does not match, because its old secret
 * may have leaked. */
static bool load_requester(struct caller *out, struct call *call, const cJSON *record)
{
    const cJSON *internal = json_get(record, "internal"), *grant = json_get(internal, "grant");
    const char *name = json_get_string(record, "caller");
    const char *token_key = json_get_string(internal, "tokenKey");
    if (!token_key) {
        int role = find_name_index(role_names, ROLE_COUNT, json_get_string(record, "role"));
        *out = (struct caller){.name = name, .role = (enum role)role};
        return (role >= 0 && (!grant || grant_assign_to_caller(out, call->arena, grant))) ||
               call_fail(call, ERROR_UNREACHABLE, "The stored grant of %s is corrupt", name);
    }
    struct token_list list;
    if (!token_store_load(&list, call))
        return false;
    if (identity_is_name(name))
        return load_identity(out, call, &list, record);
    const struct token *token = token_list_find(&list, name);
    if (!token || strcmp(token->caller.token_key, token_key) != 0)
        return call_fail(call, ERROR_UNAUTHORIZED,
                         "The token %s was revoked or rotated after the request", name);
    *out = token->caller;
    return true;
}

struct run {
    struct write_gate fence; /* first, so that the two pointers convert */
    struct call call;
    const cJSON *claimed;
    bool has_written, succeeded, is_held;
    struct span result;
    cJSON *record; /* with the outcome */
};

/* Fails unless the record is still claimed by `run`. */
static cJSON *load_claimed(struct call *call, const struct run *run)
{
    const char *id = json_get_string(run->claimed, "approvalId");
    cJSON *record;
    if (!approval_load(&record, call, id))
        return nullptr;
    if (json_member_equals(record, "status", "running") &&
        json_member_equals(record, "runEntryId", json_get_string(run->claimed, "runEntryId")))
        return record;
    call_fail(call, ERROR_TIMEOUT, "The run of approval %s is past its deadline", id);
    return nullptr;
}

static bool mark_written(struct call *call, void *context)
{
    cJSON *record = load_claimed(call, context);
    if (record)
        approval_set_member(json_get(record, "internal"), "hasWritten",
                            json_new_boolean(call->arena, true));
    return record && approval_save(call, record);
}

/* Once this is stored, the record never becomes pending again. Until then, another run may replace
 * this one, which then cannot write. */
static bool open_fence(struct call *call)
{
    struct run *run = (struct run *)call->write_fence;
    struct call store_call = call_create_child(call, call_get_remaining_ms(call));
    return run->has_written ||
           (run->has_written = store_transact(&store_call, mark_written, run)) ||
           call_fail(call, ERROR_UNREACHABLE,
                     "The approval was not marked as used, so nothing was sent: %s",
                     store_call.error.message);
}

static bool is_transient(enum error_kind kind)
{
    return kind == ERROR_UNREACHABLE || kind == ERROR_BUSY || kind == ERROR_RATE_LIMITED ||
           kind == ERROR_TIMEOUT;
}

static bool store_outcome(struct call *call, void *context)
{
    struct run *run = context;
    struct arena *arena = call->arena;
    const struct call_error *error = &run->call.error;
    cJSON *record = run->record = load_claimed(call, run);
    if (!record)
        return false;
    /* A run that was denied before its tool started has no journal entry. */
    if (!run->call.deliveries)
        approval_set_member(record, "runEntryId", nullptr);
    if (run->succeeded) {
        approval_set_status(record, call, run->is_held ? "superseded" : "succeeded");
        if (run->result.len <= MAX_RESULT_BYTES)
            json_add(record, "result", json_new_raw(arena, run->result));
        else
            json_add_boolean(arena, record, "resultOmitted", true);
    } else if (is_transient(error->kind) &&
               !json_get_boolean(json_get(record, "internal"), "hasWritten")) {
        approval_set_status(record, call, "pending");
        approval_set_member(record, "decidedBy", nullptr);
        approval_set_member(record, "runEntryId", nullptr);
    } else {
        approval_set_status(record, call,
                            error->kind == ERROR_OUTCOME_UNKNOWN ? "outcome_unknown" : "failed");
        cJSON *description = json_add(record, "error", json_new_object(arena));
        json_add_string(arena, description, "kind", error_kind_names[error->kind]);
        json_add_string(arena, description, "message", error->message);
        if (error->data.data && error->data.len <= MAX_RESULT_BYTES)
            json_add(description, "data", json_new_raw(arena, error->data));
    }
    return approval_save(call, record);
}

/* Reports the outcome of `run` to the approver. */
static cJSON *finish_run(struct call *call, struct run *run)
{
    const char *id = json_get_string(run->claimed, "approvalId");
    struct call store_call = call_create_child(call, STORE_TIMEOUT_MS);
    bool is_stored = store_transact(&store_call, store_outcome, run);
    recorder_mark_delivery(&run->call, is_stored);
    unsigned write_id = run->call.write_tracker.write_count ? write_tracker_record(call) : 0;
    if (!is_stored) {
        call_fail(call, ERROR_OUTCOME_UNKNOWN,
                  "The outcome of approval %s was not stored; see journal entry %s: %s", id,
                  json_get_string(run->claimed, "runEntryId"), store_call.error.message);
        return nullptr;
    }
    if (run->succeeded)
        return run->record;
    /* `unauthorized` would tell the approver that its own credential is invalid. */
    enum error_kind kind = run->call.error.kind;
    call_fail(call, kind == ERROR_UNAUTHORIZED ? ERROR_FORBIDDEN : kind,
              "Approval %s has the status %s: %s", id, json_get_string(run->record, "status"),
              run->call.error.message);
    call->error.data = json_print(call->arena, approval_build_public(call->arena, run->record));
    if (kind != ERROR_OUTCOME_UNKNOWN)
        write_tracker_mark_rejected(call, write_id);
    return nullptr;
}

cJSON *approval_approve(struct call *call, const char *id, approval_runner *runner)
{
    const cJSON *record = check_operator(call) ? load_pending(call, id, approval_get) : nullptr;
    if (!record)
        return nullptr;
    if (approval_is_requester(record, call->caller)) {
        call_fail(call, ERROR_FORBIDDEN,
                  "%s made this request, so another operator must approve it", call->caller->name);
        return nullptr;
    }
    struct caller requester;
    struct run run = {.fence.open = open_fence,
                      .call = call_create_child(call, call_get_remaining_ms(call))};
    run.call.caller = &requester;
    run.call.dispatcher = call->dispatcher;
    run.call.write_fence = &run.fence;
    run.call.hooks.on_progress = nullptr;
    run.call.hooks.is_disconnected = nullptr;
    bool may_run = load_requester(&requester, &run.call, record) && freeze_check_write(&run.call);
    /* A freeze or a store failure may pass, so only an invalid credential ends the request. */
    if (!may_run && run.call.error.kind != ERROR_UNAUTHORIZED) {
        call_fail(call, run.call.error.kind, "Approval %s is still pending: %s", id,
                  run.call.error.message);
        return nullptr;
    }
    const char *entry_id = journal_generate_id(call->arena, call_get_unix_ms(call));
    run.claimed =
        store_decision(call, (struct decision){.id = id,
                                               .status = "running",
                                               .run_entry_id = entry_id,
                                               .run_timeout_ms = call_get_remaining_ms(call)});
    if (!run.claimed)
        return nullptr;
    run.succeeded = may_run && runner(&run.result, &run.is_held, &run.call, run.claimed);
    return finish_run(call, &run);
}

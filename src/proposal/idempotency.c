#include "proposal/idempotency.h"
#include "journal/reservation.h"
#include "json/write.h"

enum { MAX_KEY_BYTES = 128 };

static bool load_replay(struct proposal *out, struct call *call, const cJSON *entry)
{
    const char *id = json_get_string(entry, "proposalId");
    *out = (struct proposal){};
    if (id && !proposal_load(out, call, id))
        return false;
    if (out->id)
        return true;
    bool is_running =
        journal_entry_get_status(entry) == JOURNAL_PENDING && reservation_is_running(call, entry);
    return call_fail(call, is_running ? ERROR_BUSY : ERROR_INVALID,
                     "idempotencyKey was already used by journal entry %s, %s",
                     json_get_string(entry, "id"),
                     is_running ? "whose call is still running; retry with the same key"
                                : "whose proposal was deleted or never stored; check journal.get, "
                                  "then use a new key for a new proposal");
}

bool idempotency_find_proposal(struct proposal *out, struct call *call, const char *key)
{
    const struct recorder *recorder = recorder_get_current(call);
    *out = (struct proposal){};
    if (!key)
        return true;
    if (!*key || strlen(key) > MAX_KEY_BYTES)
        return call_fail(call, ERROR_INVALID, "idempotencyKey must have 1 to %d bytes, not %zu",
                         MAX_KEY_BYTES, strlen(key));
    if (!recorder || json_get(recorder->entry, "proposalId"))
        return call_fail(call, ERROR_TOOL_ERROR,
                         "Only the first proposal of a tool's call can have an idempotencyKey; "
                         "create each with ctx.call");
    cJSON *entry;
    struct reservation reservation = {.idempotency_key = key, .arguments = recorder->arguments};
    return reservation_check(&entry, call, &reservation) &&
           (!entry || load_replay(out, call, entry));
}

static bool check_executable(bool *is_executable, struct call *call, const cJSON *entry)
{
    const char *id = json_get_string(entry, "proposalId");
    int status = -1;
    if (id && !proposal_read_status(&status, call, id))
        return false;
    *is_executable = status < 0 ? reservation_is_running(call, entry)
                                : status == PROPOSAL_PENDING || status == PROPOSAL_SUBMITTED;
    return true;
}

/* `arguments` is nullptr to identify `proposal` by its instructions. */
static cJSON *build_identity(struct arena *arena, const struct proposal *proposal,
                             const cJSON *arguments)
{
    cJSON *identity = json_new_object(arena);
    json_add_string(arena, identity, "genesisHash", proposal->genesis_hash);
    json_add(identity, "signer", pubkey_to_json(arena, &proposal->signer));
    if (arguments) {
        json_add_string(arena, identity, "tool", proposal->tool);
        json_remove_member(json_add(identity, "arguments", json_copy(arena, arguments)),
                           "idempotencyKey");
        return identity;
    }
    json_add(identity, "instructions",
             instructions_to_json(arena, proposal->instructions, proposal->instruction_count));
    return identity;
}

static bool fail_duplicate(struct call *call, const cJSON *entry)
{
    call_fail(call, ERROR_DUPLICATE,
              "Duplicate proposal, and none was created: an identical one from %s can still be "
              "executed. proposal.get returns it, as proposalId %s. To propose it again on "
              "purpose, pass a new idempotencyKey",
              json_get_string(entry, "time"), json_get_string(entry, "proposalId"));
    call->error.data = json_print(call->arena, entry);
    return false;
}

bool idempotency_claim(bool *is_replay, struct proposal *proposal, struct call *call,
                       const char *key, bool compares_arguments)
{
    const struct recorder *recorder = recorder_get_current(call);
    *is_replay = false;
    /* A repeated call stops at its first proposal, so the others need no check. */
    if (!recorder || json_get(recorder->entry, "proposalId"))
        return call_begin_write(call);
    cJSON *fields = json_new_object(call->arena), *entry;
    json_add_string(call->arena, fields, "proposalId", proposal->id);
    struct reservation reservation = {
        .fields = fields,
        .idempotency_key = key,
        .arguments = recorder->arguments,
        .identity = build_identity(call->arena, proposal,
                                   compares_arguments ? recorder->arguments : nullptr),
        .check_relevant = check_executable};
    if (!reservation_create(&entry, call, &reservation))
        return entry && fail_duplicate(call, entry);
    *is_replay = entry != nullptr;
    return !entry || load_replay(proposal, call, entry);
}

void idempotency_release(const struct proposal *proposal, struct call *call)
{
    struct recorder *recorder = recorder_get_current(call);
    if (recorder && json_member_equals(recorder->entry, "proposalId", proposal->id))
        json_remove(recorder->entry, json_get(recorder->entry, "proposalId"));
}

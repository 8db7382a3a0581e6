#include "proposal/confirmation.h"
#include "base/encoding.h"
#include "core/log.h"
#include "core/settings.h"
#include "proposal/batch.h"
#include "proposal/landing.h"
#include "proposal/origin.h"
#include "proposal/recipients.h"
#include "json/equal.h"

#define UNVERIFIABLE_MESSAGE                                                                       \
    "The transaction can no longer land, but the RPC node's history does not show whether it "     \
    "did. "                                                                                        \
    "Check the signer's wallet before paying again"

enum { RESEND_INTERVAL_MS = 2000 };

static struct span get_serialized_transaction(struct arena *arena, const struct proposal *proposal)
{
    struct span serialized;
    return base64_decode(&serialized, arena, span_from_string(proposal->transaction)) ? serialized
                                                                                      : SPAN("");
}

static const char *format_transaction_error(struct call *call, const struct proposal *proposal,
                                            const cJSON *err, const cJSON *logs)
{
    struct transaction sent;
    bool is_decoded =
        !transaction_decode(&sent, call->arena, get_serialized_transaction(call->arena, proposal));
    return origin_describe_error(call, proposal, is_decoded ? &sent : nullptr, err, logs).message;
}

static const char *describe_chain_error(struct call *call, struct rpc_node *node,
                                        const struct proposal *proposal, const cJSON *err)
{
    const cJSON *landed = rpc_call(call, node, "getTransaction",
                                   "[\"%s\",{\"encoding\":\"base64\",\"commitment\":\"confirmed\","
                                   "\"maxSupportedTransactionVersion\":1}]",
                                   proposal->signature);
    const cJSON *logs = json_get(json_get(landed, "meta"), "logMessages");
    return arena_format(call->arena, "It failed on chain, at the cost of its fee. %s",
                        format_transaction_error(call, proposal, err, logs));
}

static const char *describe_expiry(struct arena *arena, const struct proposal *proposal)
{
    return arena_format(
        arena, "It was signed, but did not land while its blockhash lasted, and now never can%s%s",
        proposal->send_error ? ". The last failed send: " : "",
        proposal->send_error ? proposal->send_error : "");
}

/* Saves `updated`. On a conflict, reloads `proposal` instead, and a later poll retries. */
static bool save_update(bool *is_saved, struct proposal *proposal, struct call *call,
                        struct proposal updated)
{
    if (updated.status == PROPOSAL_CONFIRMED || updated.status == PROPOSAL_PARTIAL)
        recipients_record(call, &updated);
    enum store_result store_result = proposal_save(&updated, call);
    if ((*is_saved = store_result == STORE_OK))
        *proposal = updated;
    return *is_saved || (store_result == STORE_CONFLICT && proposal_reload(proposal, call));
}

static void log_end(const struct proposal *proposal)
{
    log_event(LOG_INFO, "proposal ended", "proposalId", proposal->id, "status",
              proposal_status_names[proposal->status], "error", proposal->error, nullptr);
}

static bool record_final_status(struct proposal *proposal, struct call *call,
                                enum proposal_status status, const char *error)
{
    struct proposal ended = *proposal;
    ended.status = status;
    ended.error = error;
    bool is_saved, ok = save_update(&is_saved, proposal, call, ended);
    if (is_saved && !proposal->batch_id)
        log_end(proposal);
    return ok;
}

/* Stores `error` on a proposal that stays submitted. */
static bool record_error(struct proposal *proposal, struct call *call, const char *error,
                         const char *send_error)
{
    bool is_saved = false;
    while (proposal->status == PROPOSAL_SUBMITTED &&
           !span_equals_string(span_from_string(proposal->error), error)) {
        struct proposal updated = *proposal;
        updated.error = error;
        updated.send_error = send_error;
        if (!save_update(&is_saved, proposal, call, updated))
            return false;
    }
    if (is_saved)
        log_event(LOG_WARN, "proposal not confirmed", "proposalId", proposal->id, "error", error,
                  nullptr);
    return true;
}

static bool record_send_error(struct proposal *proposal, struct call *call, const char *message)
{
    return record_error(proposal, call,
                        arena_format(call->arena,
                                     "It may still land, and is being resent. A send failed: %s",
                                     message),
                        message);
}

/* Records the send in the store first, so that only one replica sends in each interval, and
 * confirmation_begin detects it as a conflict. */
static bool resend_transaction(struct proposal *proposal, struct call *call,
                               struct call *child_call)
{
    struct proposal updated = *proposal;
    updated.sends++;
    updated.sent_at = (uint64_t)call_get_unix_ms(call);
    if (settings.read_only || updated.sent_at - proposal->sent_at < RESEND_INTERVAL_MS)
        return true;
    bool is_saved, ok = save_update(&is_saved, proposal, call, updated);
    /* No preflight: it rejects a blockhash in its last blocks, in which a leader still accepts it.
     */
    if (is_saved &&
        rpc_send_transaction(child_call, get_serialized_transaction(call->arena, proposal),
                             false) != RPC_SEND_ACCEPTED)
        return record_send_error(proposal, call, child_call->error.message);
    return ok;
}

static bool advance_on_node(struct proposal *proposal, struct call *call, struct call *child_call,
                            struct rpc_node *node)
{
    struct landing landing = landing_query(child_call, node, proposal);
    switch (landing.kind) {
    case LANDING_NOT_SEEN:
        return resend_transaction(proposal, call, child_call);
    case LANDING_LANDED:
        if (cJSON_IsNull(landing.err))
            return record_final_status(proposal, call, PROPOSAL_CONFIRMED, nullptr);
        return record_final_status(proposal, call, PROPOSAL_FAILED,
                                   describe_chain_error(child_call, node, proposal, landing.err));
    case LANDING_EXPIRED:
        return record_final_status(proposal, call, PROPOSAL_EXPIRED,
                                   describe_expiry(call->arena, proposal));
    case LANDING_UNVERIFIABLE:
        return record_error(proposal, call, UNVERIFIABLE_MESSAGE, proposal->send_error);
    default:
        return true;
    }
}

static bool load_member(struct proposal *out, struct call *call, const struct proposal *batch,
                        size_t index)
{
    *out = (struct proposal){.id = batch_get_member_id(call->arena, batch->id, index)};
    return proposal_reload(out, call);
}

/* Advances each member that has not ended, and records in `batch` what has changed. */
static bool advance_batch(struct proposal *batch, struct call *call, struct call *child_call,
                          struct rpc_node *node)
{
    struct proposal updated = *batch, member;
    size_t index = 0;
    updated.parts = json_copy(call->arena, batch->parts);
    for (cJSON *part = updated.parts->child; part; part = part->next, index++) {
        if (!json_member_equals(part, "status", "submitted"))
            continue;
        if (!load_member(&member, call, batch, index) ||
            (member.status == PROPOSAL_SUBMITTED &&
             !advance_on_node(&member, call, child_call, node)))
            return false;
        batch_update_part(part, call->arena, &member);
    }
    if (json_equal(updated.parts, batch->parts))
        return true;
    batch_update_status(&updated, call->arena);
    bool is_saved, ok = save_update(&is_saved, batch, call, updated);
    if (is_saved && batch->status != PROPOSAL_SUBMITTED)
        log_end(batch);
    return ok;
}

bool confirmation_advance(struct proposal *proposal, struct call *call, struct call *child_call)
{
    struct cluster cluster;
    struct rpc_node *node;
    return proposal->status != PROPOSAL_SUBMITTED || !(node = rpc_pin_node(&cluster, child_call)) ||
           !proposal_check_cluster(proposal, child_call, &cluster) ||
           (proposal->parts ? advance_batch : advance_on_node)(proposal, call, child_call, node);
}

bool confirmation_poll(struct proposal *proposal, struct call *call)
{
    struct call child_call = call_create_child(call, CONFIRMATION_TIMEOUT_MS);
    child_call.deadline_ms =
        child_call.deadline_ms < call->deadline_ms ? child_call.deadline_ms : call->deadline_ms;
    return confirmation_advance(proposal, call, &child_call);
}

/* Returns the preflight's error message, or nullptr if the send failed otherwise. BlockhashNotFound
 * is not final, because a lagging node accepts the transaction later. */
static const char *read_preflight_error(struct call *call, const struct proposal *proposal)
{
    const cJSON *rejection = call->error.data.data
                                 ? json_parse_lenient(call->arena, call->error.data, nullptr)
                                 : nullptr;
    const cJSON *run = json_get(rejection, "data"), *err = json_get(run, "err");
    if (!err || cJSON_IsNull(err) || json_member_equals(run, "err", "BlockhashNotFound"))
        return nullptr;
    return arena_format(call->arena, "The node would not send it, and nothing was paid. %s",
                        format_transaction_error(call, proposal, err, json_get(run, "logs")));
}

/* Sends with a preflight. Returns whether a node accepted the transaction; otherwise records why
 * not, if the store allows. */
static bool send_first(struct proposal *proposal, struct call *call)
{
    struct call child_call = call_create_child(call, CONFIRMATION_TIMEOUT_MS);
    struct proposal latest = *proposal;
    enum rpc_send result =
        rpc_send_transaction(&child_call, get_serialized_transaction(call->arena, proposal), true);
    if (result == RPC_SEND_ACCEPTED)
        return true;
    const char *rejection =
        result == RPC_SEND_REJECTED ? read_preflight_error(&child_call, proposal) : nullptr;
    /* A rejection is final only if no other send was recorded meanwhile, which causes a conflict.
     */
    if (rejection ? record_final_status(&latest, &child_call, PROPOSAL_FAILED, rejection)
                  : record_send_error(&latest, &child_call, child_call.error.message))
        *proposal = latest;
    return false;
}

/* Stops after CONFIRMATION_TIMEOUT_MS. Later polls send the remaining members. */
static void send_members(const struct proposal *batch, struct call *call)
{
    struct call child_call = call_create_child(call, CONFIRMATION_TIMEOUT_MS);
    struct proposal member;
    for (int i = 0; i < cJSON_GetArraySize(batch->parts) && call_check_active(&child_call); i++)
        /* After a poller's send, a rejection would not prove that the transaction cannot land. */
        if (load_member(&member, &child_call, batch, (size_t)i) &&
            member.status == PROPOSAL_SUBMITTED && member.sends == 1)
            send_first(&member, call);
}

void confirmation_begin(struct proposal *proposal, struct call *call, struct rpc_node *node)
{
    if (proposal->parts)
        send_members(proposal, call);
    else if (!send_first(proposal, call))
        return;
    struct call child_call = call_create_child(call, CONFIRMATION_TIMEOUT_MS);
    struct proposal latest = *proposal;
    if (proposal->parts ? proposal_reload(&latest, &child_call) &&
                              advance_batch(&latest, &child_call, &child_call, node)
                        : advance_on_node(&latest, &child_call, &child_call, node))
        *proposal = latest;
}

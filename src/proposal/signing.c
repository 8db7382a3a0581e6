#include "proposal/signing.h"
#include "base/encoding.h"
#include "core/log.h"
#include "core/settings.h"
#include "proposal/batch.h"
#include "proposal/bounds.h"
#include "proposal/caller_index.h"
#include "proposal/confirmation.h"
#include "proposal/new_accounts.h"
#include "proposal/origin.h"
#include "proposal/poller.h"
#include "proposal/totals.h"
#include "proposal/verify_transaction.h"
#include "solana/rpc/client.h"

#define SIGNATURE_NAMESPACE "proposal-signatures"
#define COMMITMENT_PARAMS "[{\"commitment\":\"" RPC_COMMITMENT "\"}]"

/* A preflight rejects a blockhash in its last 6 blocks, and the transaction must reach a leader. */
enum { MIN_REMAINING_BLOCKS = 10 };
enum { MAX_ISSUED_BLOCKHASHES = 32, SIGNATURE_TTL_MS = 3600 * 1000 };

/* Returns a node of the proposal's cluster. Fails `call` and returns nullptr if the server is
 * read-only, or the cluster or the origin has changed. */
static struct rpc_node *check_preconditions(struct call *call, const struct proposal *proposal)
{
    struct cluster cluster;
    if (settings.read_only) {
        call_fail(call, ERROR_FORBIDDEN, "This server is read-only, so it sends nothing");
        return nullptr;
    }
    struct rpc_node *node = rpc_pin_node(&cluster, call);
    return node && proposal_check_cluster(proposal, call, &cluster) &&
                   origin_verify_fingerprint(call, proposal)
               ? node
               : nullptr;
}

bool signing_check_simulation(struct call *call, const struct proposal *proposal,
                              const struct simulation *simulation)
{
    if (!simulation->ok)
        return call_fail(call, ERROR_INVALID, "Its simulation fails. %s",
                         json_get_string(simulation->summary, "error"));
    return totals_check_balances(call, simulation) &&
           new_accounts_check(call, proposal, simulation) &&
           bounds_check(call, proposal, simulation);
}

bool signing_check(struct simulation *simulation, struct call *call,
                   const struct proposal *proposal)
{
    struct simulation run;
    *simulation = (struct simulation){};
    if (!proposal_check_pending(proposal, call) || !check_preconditions(call, proposal) ||
        !simulation_run(&run, call, proposal))
        return false;
    *simulation = run;
    return signing_check_simulation(call, proposal, simulation);
}

static void record_issued_blockhash(cJSON *issued, const char *blockhash, cJSON *last_valid_height)
{
    if (json_get(issued, blockhash))
        return;
    if (cJSON_GetArraySize(issued) >= MAX_ISSUED_BLOCKHASHES)
        json_remove(issued, json_get_first_child(issued));
    json_add(issued, blockhash, last_valid_height);
}

bool signing_issue(struct transaction_list *out, struct proposal *proposal, struct call *call,
                   const struct simulation *simulation)
{
    const cJSON *response = rpc_call(call, nullptr, "getLatestBlockhash", COMMITMENT_PARAMS);
    const cJSON *latest = json_get(response, "value");
    struct pubkey blockhash;
    uint64_t height;
    if (!response)
        return false;
    if (!pubkey_from_json(&blockhash, json_get(latest, "blockhash")) ||
        !json_to_unsigned(&height, json_get(latest, "lastValidBlockHeight")))
        return rpc_fail_malformed_response(call, "getLatestBlockhash");
    enum store_result store_result;
    do {
        if (!proposal_check_pending(proposal, call))
            return false;
        proposal->simulation = simulation->summary;
        record_issued_blockhash(proposal->issued, pubkey_to_string(call->arena, &blockhash),
                                json_new_unsigned(call->arena, height));
    } while ((store_result = proposal_save(proposal, call)) == STORE_CONFLICT &&
             proposal_reload(proposal, call));
    *out = (struct transaction_list){ARENA_NEW(call->arena, struct span, simulation->part_count),
                                     simulation->part_count};
    bool ok = store_result == STORE_OK;
    for (size_t i = 0; ok && i < out->count; i++) {
        struct proposal_part part = simulation->parts[i];
        part.preserves_indexes = false;
        ok = builder_build_transaction(&(struct transaction){}, &out->items[i], call, &part,
                                       simulation->tables, &blockhash);
    }
    return ok;
}

static bool reject_transaction(struct call *call, const struct proposal *proposal,
                               const char *error_message)
{
    log_event(LOG_WARN, "a signed transaction was refused", "proposalId", proposal->id, "reason",
              error_message, "traceId", call->trace_id, nullptr);
    return call_fail(call, ERROR_INVALID, "The signed transaction %s, so it was not sent",
                     error_message);
}

/* A signed transaction, decoded from a copy of its bytes that one-time keys can sign. */
struct signed_transaction {
    struct transaction decoded;
    char *bytes;
    size_t size;
    const char *signature;
};

/* Verifies `transaction` against `member`, a part of the proposal, and records it there. Loaded
 * addresses are compared as `tables` resolves them now, whatever they were at the review. */
static bool accept_transaction(struct proposal *member, struct call *call,
                               struct signed_transaction *transaction, struct lookup_tables tables)
{
    struct arena *arena = call->arena;
    struct transaction reviewed, *decoded = &transaction->decoded;
    if (!json_to_unsigned(&member->last_valid_height,
                          json_get(member->issued, pubkey_to_string(arena, decoded->blockhash))))
        return reject_transaction(call, member,
                                  "has a blockhash that was not issued for this proposal");
    if (!builder_compile(&reviewed, call, member))
        return false;
    /* A wallet may replace the Compute Budget instructions that solua appended. */
    reviewed.config.priority_fee = member->priority_fee;
    const char *difference = lookup_table_resolve_keys(decoded, arena, tables);
    if (!difference && (difference = verify_signed_transaction(arena, &reviewed, decoded)) &&
        decoded->lookup_count)
        difference = arena_format(arena, "%s (its lookup tables may have changed since the review)",
                                  difference);
    if (difference)
        return reject_transaction(call, member, difference);
    new_accounts_sign(transaction->bytes, arena, decoded, member);
    if (transaction_find_bad_signature(decoded) >= 0)
        return reject_transaction(call, member, "lacks a valid signature from the signer");
    member->signature = transaction->signature;
    member->transaction =
        base64_encode(arena, (struct span){transaction->bytes, transaction->size});
    return true;
}

/* Rejects a blockhash that is about to expire, so that the proposal stays pending. */
static bool check_blockhash_valid(uint64_t *slot, struct call *call, struct rpc_node *node,
                                  uint64_t last_valid_height)
{
    const cJSON *response = rpc_call(call, node, "getEpochInfo", COMMITMENT_PARAMS);
    uint64_t height;
    if (!json_to_unsigned(&height, json_get(response, "blockHeight")) ||
        !json_to_unsigned(slot, json_get(response, "absoluteSlot")))
        return response && rpc_fail_malformed_response(call, "getEpochInfo");
    return height + MIN_REMAINING_BLOCKS <= last_valid_height ||
           call_fail(call, ERROR_INVALID,
                     "The blockhash has fewer than %d blocks left, so nothing was sent; sign again",
                     MIN_REMAINING_BLOCKS);
}

/* Identical proposals that are signed with the same blockhash are one transaction. Reserving the
 * signature prevents both from being reported as confirmed for one payment. */
static bool reserve_signature(struct call *call, const struct proposal *proposal,
                              const char *signature)
{
    struct store_entry reservation = {signature, span_from_string(proposal->id), STORE_ABSENT};
    enum store_result store_result =
        store_put(call, SIGNATURE_NAMESPACE, &reservation, SIGNATURE_TTL_MS);
    if (store_result != STORE_CONFLICT)
        return store_result == STORE_OK;
    return store_get(&reservation, call, SIGNATURE_NAMESPACE, signature) &&
           (span_equals_string(reservation.value, proposal->id) ||
            call_fail(call, ERROR_INVALID,
                      "An identical transaction was submitted for another proposal, so nothing was "
                      "sent; sign again"));
}

static struct signed_transaction *decode_transactions(struct call *call,
                                                      const struct proposal *proposal,
                                                      struct transaction_list list)
{
    struct arena *arena = call->arena;
    size_t expected_count = proposal->parts ? (size_t)cJSON_GetArraySize(proposal->parts) : 1;
    if (list.count != expected_count) {
        call_fail(call, ERROR_INVALID,
                  "The proposal has %zu transactions, but %zu were signed, so nothing was sent",
                  expected_count, list.count);
        return nullptr;
    }
    struct signed_transaction *out = ARENA_NEW(arena, struct signed_transaction, list.count);
    for (size_t i = 0; i < list.count; i++) {
        out[i].bytes = arena_copy(arena, list.items[i]);
        out[i].size = list.items[i].len;
        const char *error_message =
            transaction_decode(&out[i].decoded, arena, (struct span){out[i].bytes, out[i].size});
        if (!error_message)
            out[i].signature = signature_to_string(arena, out[i].decoded.signatures);
        for (size_t j = 0; !error_message && j < i; j++)
            if (strcmp(out[j].signature, out[i].signature) == 0)
                error_message = "is identical to another of the batch";
        if (error_message) {
            reject_transaction(call, proposal, error_message);
            return nullptr;
        }
    }
    return out;
}

/* For a proposal that is not pending: succeeds if `transactions` are those that were recorded. */
static bool check_resubmission(struct call *call, const struct proposal *proposal,
                               const struct signed_transaction *transactions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct transaction *decoded = &transactions[i].decoded;
        const char *recorded =
            proposal->parts
                ? json_get_string(cJSON_GetArrayItem(proposal->parts, (int)i), "signature")
                : proposal->signature;
        if (!recorded || strcmp(recorded, transactions[i].signature) != 0 ||
            !signature_verify(decoded->signatures, decoded->message, &proposal->signer))
            return proposal_check_pending(proposal, call);
    }
    return true;
}

/* Verifies `transactions`, and sets `members` to the proposal's parts as they are once signed.
 * Returns the node to confirm them on, or nullptr. */
static struct rpc_node *accept_transactions(struct proposal *members, struct call *call,
                                            const struct proposal *proposal,
                                            struct signed_transaction *transactions)
{
    struct lookup_tables tables;
    size_t count;
    const struct proposal_part *parts = builder_list_parts(&count, call->arena, proposal);
    uint64_t slot = 0, min_height = UINT64_MAX;
    if (!builder_fetch_tables(&tables, call, proposal))
        return nullptr;
    for (size_t i = 0; i < count; i++) {
        members[i] = parts[i].proposal;
        if (!accept_transaction(&members[i], call, &transactions[i], tables))
            return nullptr;
        if (members[i].last_valid_height < min_height)
            min_height = members[i].last_valid_height;
    }
    struct rpc_node *node = check_preconditions(call, proposal);
    if (!node || !check_blockhash_valid(&slot, call, node, min_height))
        return nullptr;
    for (size_t i = 0; i < count; i++) {
        members[i].first_slot = slot;
        if (!reserve_signature(call, proposal, members[i].signature))
            return nullptr;
    }
    return node;
}

static void mark_submitted(struct proposal *proposal, const struct call *call)
{
    proposal->status = PROPOSAL_SUBMITTED;
    proposal->sends = 1;
    proposal->sent_at = (uint64_t)call_get_unix_ms(call);
}

/* This compare-and-set selects, across all tabs, threads and replicas, the bytes to send. */
static enum store_result save_submitted(struct proposal *proposal, struct call *call,
                                        struct proposal *members, size_t count)
{
    struct proposal submitted = proposal->parts ? *proposal : *members;
    submitted.version = proposal->version;
    submitted.simulation = proposal->simulation;
    mark_submitted(&submitted, call);
    for (size_t i = 0; i < count; i++)
        mark_submitted(&members[i], call);
    enum store_result store_result = proposal->parts
                                         ? batch_save_submitted(&submitted, call, members)
                                         : proposal_save(&submitted, call);
    if (store_result == STORE_OK)
        *proposal = submitted;
    return store_result;
}

bool signing_submit(struct proposal *proposal, struct call *call,
                    struct transaction_list transactions)
{
    size_t count = transactions.count;
    struct signed_transaction *decoded = decode_transactions(call, proposal, transactions);
    if (!decoded)
        return false;
    if (proposal->status != PROPOSAL_PENDING)
        return check_resubmission(call, proposal, decoded, count);
    struct proposal *members = ARENA_NEW(call->arena, struct proposal, count);
    struct rpc_node *node = accept_transactions(members, call, proposal, decoded);
    if (!node || !confirmation_register(call, proposal))
        return false;

    enum store_result store_result;
    do {
        if (!proposal_reload(proposal, call))
            return false;
        if (proposal->status != PROPOSAL_PENDING)
            return check_resubmission(call, proposal, decoded, count);
    } while ((store_result = save_submitted(proposal, call, members, count)) == STORE_CONFLICT);
    if (store_result != STORE_OK)
        return false;

    for (size_t i = 0; i < count; i++)
        log_event(LOG_INFO, "proposal signed", "proposalId", proposal->id, "signature",
                  members[i].signature, "traceId", call->trace_id, nullptr);
    confirmation_begin(proposal, call, node);
    caller_index_release(call, proposal);
    return true;
}

bool signing_reject(struct proposal *proposal, struct call *call, const char *reason)
{
    enum store_result store_result;
    do {
        if (proposal->status == PROPOSAL_REJECTED)
            return true;
        if (!proposal_check_pending(proposal, call))
            return false;
        proposal->status = PROPOSAL_REJECTED;
        proposal->error = reason;
    } while ((store_result = proposal_save(proposal, call)) == STORE_CONFLICT &&
             proposal_reload(proposal, call));
    if (store_result != STORE_OK)
        return false;
    log_event(LOG_INFO, "proposal rejected", "proposalId", proposal->id, "reason", reason,
              "traceId", call->trace_id, nullptr);
    caller_index_release(call, proposal);
    return true;
}

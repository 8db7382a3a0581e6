#include "proposal/record.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "proposal/events.h"
#include "json/write.h"
#include <sodium.h>

#define NAMESPACE "proposals"

enum { SECRET_BYTES = 24 };

const char *const proposal_status_names[PROPOSAL_STATUS_COUNT] = {
    "pending", "submitted", "confirmed", "failed", "rejected", "expired", "partial"};

enum field_type { STRING, NUMBER, OPTIONAL_NUMBER, TREE };

static const struct field {
    const char *name;
    enum field_type type;
    size_t offset;
} fields[] = {
    {"secret", STRING, offsetof(struct proposal, secret)},
    {"error", STRING, offsetof(struct proposal, error)},
    {"caller", STRING, offsetof(struct proposal, caller)},
    {"tool", STRING, offsetof(struct proposal, tool)},
    {"note", STRING, offsetof(struct proposal, note)},
    {"cluster", STRING, offsetof(struct proposal, cluster)},
    {"genesisHash", STRING, offsetof(struct proposal, genesis_hash)},
    {"createdAt", NUMBER, offsetof(struct proposal, created_at)},
    {"expiresAt", NUMBER, offsetof(struct proposal, expires_at)},
    {"origin", TREE, offsetof(struct proposal, origin)},
    {"simulation", TREE, offsetof(struct proposal, simulation)},
    {"issued", TREE, offsetof(struct proposal, issued)},
    {"signature", STRING, offsetof(struct proposal, signature)},
    {"transaction", STRING, offsetof(struct proposal, transaction)},
    {"firstSlot", NUMBER, offsetof(struct proposal, first_slot)},
    {"lastValidHeight", NUMBER, offsetof(struct proposal, last_valid_height)},
    {"sends", NUMBER, offsetof(struct proposal, sends)},
    {"sendError", STRING, offsetof(struct proposal, send_error)},
    {"sentAt", NUMBER, offsetof(struct proposal, sent_at)},
    {"priorityFee", OPTIONAL_NUMBER, offsetof(struct proposal, priority_fee)},
    {"lookupTables", TREE, offsetof(struct proposal, lookup_tables)},
    {"newAccounts", TREE, offsetof(struct proposal, new_accounts)},
    {"newAccountSeeds", TREE, offsetof(struct proposal, new_account_seeds)},
    {"bounds", TREE, offsetof(struct proposal, bounds)},
    {"parts", TREE, offsetof(struct proposal, parts)},
    {"batchId", STRING, offsetof(struct proposal, batch_id)},
};

static struct span encode_record(struct arena *arena, const struct proposal *proposal)
{
    cJSON *record = json_new_object(arena);
    json_add_string(arena, record, "status", proposal_status_names[proposal->status]);
    json_add(record, "signer", pubkey_to_json(arena, &proposal->signer));
    json_add(record, "instructions",
             instructions_to_json(arena, proposal->instructions, proposal->instruction_count));
    for (const struct field *field = fields; field < fields + COUNT(fields); field++) {
        const void *member = (const char *)proposal + field->offset;
        if (field->type == STRING)
            json_add_string(arena, record, field->name, *(const char *const *)member);
        else if (field->type != TREE)
            json_add(record, field->name, json_new_unsigned(arena, *(const uint64_t *)member));
        else if (*(cJSON *const *)member)
            json_add(record, field->name, json_copy(arena, *(cJSON *const *)member));
    }
    if (proposal->status != PROPOSAL_PENDING)
        json_remove_member(record, "newAccountSeeds");
    return json_print(arena, record);
}

uint64_t proposal_get_number(const cJSON *object, const char *name)
{
    uint64_t number;
    return json_to_unsigned(&number, json_get(object, name)) ? number : 0;
}

static bool has_valid_parts(const struct proposal *proposal)
{
    unsigned __int128 instruction_count = 0;
    JSON_FOR_EACH (part, proposal->parts)
        instruction_count += proposal_get_number(part, "instructionCount");
    return !proposal->parts ||
           (instruction_count && instruction_count == proposal->instruction_count);
}

static bool decode_record(struct proposal *out, struct call *call, const struct store_entry *entry)
{
    struct json_error error = {};
    const cJSON *record = json_parse_lenient(call->arena, entry->value, &error);
    if (error.over_budget)
        return call_fail_busy(call);
    int status = find_name_index(proposal_status_names, PROPOSAL_STATUS_COUNT,
                                 json_get_string(record, "status"));
    *out = (struct proposal){.id = entry->key, .version = entry->version, .status = status};
    bool is_valid = status >= 0 && pubkey_from_json(&out->signer, json_get(record, "signer")) &&
                    instructions_from_json(&out->instructions, &out->instruction_count, call,
                                           "instructions", json_get(record, "instructions"));
    for (const struct field *field = fields; field < fields + COUNT(fields); field++) {
        void *member = (char *)out + field->offset;
        if (field->type == STRING)
            *(const char **)member = json_get_string(record, field->name);
        else if (field->type == NUMBER)
            is_valid &= json_to_unsigned(member, json_get(record, field->name));
        else if (field->type == OPTIONAL_NUMBER)
            *(uint64_t *)member = proposal_get_number(record, field->name);
        else
            *(cJSON **)member = json_get(record, field->name);
    }
    return (is_valid && out->secret && out->caller && out->cluster && out->genesis_hash &&
            out->simulation && out->issued && has_valid_parts(out)) ||
           call_fail(call, ERROR_TOOL_ERROR, "The store's record of proposal %s is corrupt",
                     entry->key);
}

static const char *compute_id(struct arena *arena, struct span secret)
{
    char digest[DIGEST_STRING_SIZE];
    return arena_copy(arena, (struct span){digest_format(digest, secret), PROPOSAL_ID_LENGTH});
}

void proposal_generate_id(struct proposal *proposal, struct arena *arena)
{
    char secret[SECRET_BYTES];
    randombytes_buf(secret, sizeof secret);
    proposal->secret = hex_encode(arena, (struct span){secret, sizeof secret});
    proposal->id = compute_id(arena, span_from_string(proposal->secret));
}

enum store_result proposal_save(struct proposal *proposal, struct call *call)
{
    struct store_entry entry = {proposal->id, encode_record(call->arena, proposal),
                                proposal->version};
    /* A submitted proposal has no TTL, because its outcome is not yet known. */
    int64_t ttl_ms = proposal->status == PROPOSAL_SUBMITTED ? 0 : PROPOSAL_RETENTION_MS;
    if (!proposal->batch_id &&
        (proposal->version == STORE_ABSENT || proposal->status > PROPOSAL_SUBMITTED))
        return proposal_put_with_event(call, NAMESPACE, &entry, ttl_ms, proposal);
    enum store_result store_result = store_put(call, NAMESPACE, &entry, ttl_ms);
    if (store_result == STORE_OK)
        proposal->version = entry.version;
    return store_result;
}

static bool has_expired(const struct proposal *proposal, const struct call *call)
{
    return proposal->status == PROPOSAL_PENDING &&
           (uint64_t)call_get_unix_ms(call) >= proposal->expires_at;
}

bool proposal_read_status(int *status, struct call *call, const char *id)
{
    struct store_entry entry;
    struct proposal proposal = {};
    if (!store_get(&entry, call, NAMESPACE, id) ||
        (entry.value.data && !decode_record(&proposal, call, &entry)))
        return false;
    *status = !proposal.id                   ? -1
              : has_expired(&proposal, call) ? PROPOSAL_EXPIRED
                                             : (int)proposal.status;
    return true;
}

bool proposal_load(struct proposal *out, struct call *call, const char *id)
{
    enum store_result store_result;
    do {
        struct store_entry entry = {};
        *out = (struct proposal){};
        if (strlen(id) == PROPOSAL_ID_LENGTH && !store_get(&entry, call, NAMESPACE, id))
            return false;
        if (!entry.value.data)
            return true;
        if (!decode_record(out, call, &entry))
            return false;
        if (!has_expired(out, call))
            return true;
        /* Persists the expiry, so that a replica with a slower clock cannot report it as pending.
         */
        out->status = PROPOSAL_EXPIRED;
        out->error = "No one signed it in time";
    } while ((store_result = proposal_save(out, call)) == STORE_CONFLICT);
    return store_result == STORE_OK;
}

bool proposal_load_by_secret(struct proposal *out, struct call *call, struct span secret)
{
    *out = (struct proposal){};
    if (secret.len != 2 * SECRET_BYTES)
        return true;
    if (!proposal_load(out, call, compute_id(call->arena, secret)))
        return false;
    if (out->id && !span_equals_string(secret, out->secret))
        *out = (struct proposal){};
    return true;
}

bool proposal_reload(struct proposal *proposal, struct call *call)
{
    return proposal_load(proposal, call, proposal->id) &&
           (proposal->id || call_fail(call, ERROR_INVALID, "The proposal was deleted"));
}

void proposal_delete(struct call *call, const char *id)
{
    struct call_error previous_error = call->error;
    struct proposal proposal;
    if (!proposal_load(&proposal, call, id) ||
        (proposal.id && !proposal.sends &&
         store_delete(call, NAMESPACE, id, proposal.version) == STORE_FAILED))
        call->error = previous_error;
}

bool proposal_check_pending(const struct proposal *proposal, struct call *call)
{
    static const char *const status_messages[PROPOSAL_STATUS_COUNT] = {
        [PROPOSAL_SUBMITTED] = "has been signed and submitted already",
        [PROPOSAL_CONFIRMED] = "has been signed and confirmed already",
        [PROPOSAL_FAILED] = "has been signed already, and failed",
        [PROPOSAL_REJECTED] = "was rejected",
        [PROPOSAL_EXPIRED] = "has expired",
        [PROPOSAL_PARTIAL] = "has been signed already, and was partly confirmed"};
    return proposal->status == PROPOSAL_PENDING ||
           call_fail(call, ERROR_INVALID, "The proposal %s", status_messages[proposal->status]);
}

bool proposal_check_cluster(const struct proposal *proposal, struct call *call,
                            const struct cluster *cluster)
{
    return strcmp(proposal->genesis_hash, cluster->genesis_hash) == 0 ||
           call_fail(
               call, ERROR_INVALID,
               "The proposal belongs to another cluster: it was created on %s (genesis %s), and "
               "SOLANA_RPC_URL now leads to %s (genesis %s)",
               proposal->cluster, proposal->genesis_hash, cluster->name, cluster->genesis_hash);
}

static cJSON *list_transactions(struct arena *arena, const struct proposal *batch)
{
    cJSON *transactions = json_copy(arena, batch->parts);
    JSON_FOR_EACH (transaction, transactions) {
        json_remove_member(transaction, "instructionCount");
        json_remove_member(transaction, "priorityFee");
        if (!json_get(transaction, "status"))
            json_add_string(arena, transaction, "status", proposal_status_names[batch->status]);
    }
    return transactions;
}

cJSON *proposal_build_summary(struct arena *arena, const struct proposal *proposal)
{
    cJSON *summary = json_new_object(arena);
    json_add_string(arena, summary, "proposalId", proposal->id);
    json_add_string(arena, summary, "status", proposal_status_names[proposal->status]);
    json_add_string(arena, summary, "cluster", proposal->cluster);
    json_add(summary, "signer", pubkey_to_json(arena, &proposal->signer));
    json_add_string(arena, summary, "expiresAt",
                    clock_to_string(arena, (int64_t)proposal->expires_at));
    json_add_string(arena, summary, "signature", proposal->signature);
    json_add_string(arena, summary, "error", proposal->error);
    if (proposal->parts)
        json_add(summary, "transactions", list_transactions(arena, proposal));
    return summary;
}

#include "proposal/batch.h"
#include "base/encoding.h"
#include "proposal/origin.h"
#include "solana/compute_budget.h"
#include "solana/transaction_error.h"

static bool fail_group(struct call *call, const struct proposal_draft *draft, size_t index,
                       const char *message)
{
    return call_fail(call, ERROR_INVALID, "%s[%zu] is invalid, so nothing was proposed. %s",
                     draft->group_name, index, message);
}

/* Sets `proposal->parts`, with at most `max_group_count` consecutive groups in each. */
static bool pack_groups(struct proposal *proposal, struct call *call,
                        const struct proposal_draft *draft, struct lookup_tables tables,
                        size_t max_group_count)
{
    struct arena *arena = call->arena;
    /* Any fee reserves the space of both Compute Budget instructions. */
    struct proposal_part part = {.proposal = *proposal, .unit_limit = MAX_COMPUTE_UNITS};
    part.proposal.priority_fee = 1;
    proposal->parts = json_new_array(arena);
    for (size_t first = 0, end; first < draft->group_count; first = end) {
        if (cJSON_GetArraySize(proposal->parts) == BATCH_MAX_TRANSACTIONS)
            return call_fail(call, ERROR_INVALID,
                             "A batch has at most %d transactions, which fit %zu of the %zu %s; "
                             "propose the others as another batch",
                             BATCH_MAX_TRANSACTIONS, first, draft->group_count, draft->group_name);
        size_t instruction_count = 0;
        for (end = first; end < draft->group_count && end - first < max_group_count; end++) {
            part.proposal.instruction_count = instruction_count + draft->group_sizes[end];
            if (!builder_is_within_limits(&part, tables))
                break;
            instruction_count = part.proposal.instruction_count;
        }
        struct transaction transaction;
        struct span serialized;
        if (end == first && !builder_build_transaction(&transaction, &serialized, call, &part,
                                                       tables, &(struct pubkey){}))
            return fail_group(call, draft, first, call->error.message);
        cJSON *item = json_push(proposal->parts, json_new_object(arena));
        json_add(item, "firstGroup", json_new_unsigned(arena, first));
        json_add(item, "groupCount", json_new_unsigned(arena, end - first));
        json_add(item, "instructionCount", json_new_unsigned(arena, instruction_count));
        json_add(item, "priorityFee", json_new_unsigned(arena, proposal->priority_fee));
        part.proposal.instructions += instruction_count;
    }
    return true;
}

/* Returns whether `run` failed on a limit that applies to the whole transaction. */
static bool has_exceeded_limit(const struct rpc_simulation *run)
{
    static const char *const names[] = {
        "ComputationalBudgetExceeded", "MaxInstructionTraceLengthExceeded",
        "MaxAccountsDataAllocationsExceeded", "MaxLoadedAccountsDataSizeExceeded"};
    const cJSON *err = json_get(run->result, "err"), *details = json_get(err, "InstructionError");
    const cJSON *name = cJSON_IsArray(details) ? cJSON_GetArrayItem(details, 1) : err;
    return (cJSON_IsString(name) && find_name_index(names, COUNT(names), name->valuestring) >= 0) ||
           proposal_get_number(run->result, "unitsConsumed") >= MAX_COMPUTE_UNITS;
}

/* Returns the index of the instruction that `run` failed in, or else of the first that uses the
 * account that its error names, such as one left below its rent. Returns -1 if there is neither. */
static int find_failed_instruction(struct arena *arena, const struct rpc_simulation *run)
{
    const cJSON *err = json_get(run->result, "err");
    uint64_t account_index = proposal_get_number(json_get_first_child(err), "account_index");
    /* Account 0 is the fee payer, which every group shares. */
    for (size_t i = 0; account_index && i < run->transaction->instruction_count; i++) {
        struct span accounts = run->transaction->instructions[i].accounts;
        if (accounts.len && memchr(accounts.data, (uint8_t)account_index, accounts.len))
            return (int)i;
    }
    return transaction_error_read(arena, err, nullptr, nullptr).instruction;
}

bool batch_pack_and_simulate(struct proposal *proposal, struct simulation *simulation,
                             struct call *call, const struct proposal_draft *draft,
                             struct rpc_simulate_options options)
{
    for (size_t max_group_count = SIZE_MAX;;) {
        if (!pack_groups(proposal, call, draft, simulation->tables, max_group_count) ||
            !simulation_run_parts(simulation, call, proposal, options))
            return false;
        if (simulation->ok)
            return true;
        const struct rpc_simulation *run = &simulation->runs[simulation->failed_index];
        const cJSON *part = cJSON_GetArrayItem(proposal->parts, (int)simulation->failed_index);
        const cJSON *err = json_get(run->result, "err"), *logs = json_get(run->result, "logs");
        size_t first = proposal_get_number(part, "firstGroup"), group = first;
        size_t group_count = proposal_get_number(part, "groupCount");
        int instruction = find_failed_instruction(call->arena, run);
        for (size_t end = draft->group_sizes[group];
             (int)end <= instruction && group + 1 < first + group_count;)
            end += draft->group_sizes[++group];
        if (group_count > 1 && has_exceeded_limit(run)) {
            max_group_count = group > first ? group - first : group_count / 2;
            continue;
        }
        const char *message =
            origin_describe_error(call, &simulation->parts[simulation->failed_index].proposal,
                                  run->transaction, err, logs)
                .message;
        if (instruction >= 0 || group_count == 1)
            return fail_group(call, draft, group, message);
        return call_fail(call, ERROR_INVALID,
                         "The transaction of %s[%zu] to %s[%zu] fails, so nothing was proposed. %s",
                         draft->group_name, first, draft->group_name, first + group_count - 1,
                         message);
    }
}

const char *batch_get_member_id(struct arena *arena, const char *batch_id, size_t index)
{
    char digest[DIGEST_STRING_SIZE];
    digest_format(digest, span_from_string(arena_format(arena, "%s/%zu", batch_id, index)));
    return arena_copy(arena, (struct span){digest, PROPOSAL_ID_LENGTH});
}

struct submission {
    const struct proposal *batch, *members;
    enum store_result result;
};

static bool save_records(struct call *call, void *context)
{
    struct submission *submission = context;
    struct proposal record = *submission->batch;
    if ((submission->result = proposal_save(&record, call)) != STORE_OK)
        return submission->result == STORE_CONFLICT;
    for (int i = 0; i < cJSON_GetArraySize(submission->batch->parts); i++) {
        record = submission->members[i];
        record.id = batch_get_member_id(call->arena, submission->batch->id, (size_t)i);
        record.version = STORE_ANY_VERSION;
        record.simulation = record.issued = json_new_object(call->arena);
        if (proposal_save(&record, call) != STORE_OK)
            return false;
    }
    return true;
}

enum store_result batch_save_submitted(struct proposal *batch, struct call *call,
                                       const struct proposal *members)
{
    struct submission submission = {batch, members, STORE_FAILED};
    const struct proposal *member = members;
    batch->parts = json_copy(call->arena, batch->parts);
    JSON_FOR_EACH (part, batch->parts)
        batch_update_part(part, call->arena, member++);
    return store_transact(call, save_records, &submission) ? submission.result : STORE_FAILED;
}

static void set_string(struct arena *arena, cJSON *object, const char *name, const char *text)
{
    json_remove_member(object, name);
    json_add_string(arena, object, name, text);
}

void batch_update_part(cJSON *part, struct arena *arena, const struct proposal *member)
{
    set_string(arena, part, "status", proposal_status_names[member->status]);
    set_string(arena, part, "signature", member->signature);
    set_string(arena, part, "error", member->error);
}

void batch_update_status(struct proposal *batch, struct arena *arena)
{
    size_t count = 0, submitted_count = 0, confirmed_count = 0, failed_count = 0;
    batch->error = nullptr;
    JSON_FOR_EACH (part, batch->parts) {
        submitted_count += json_member_equals(part, "status", "submitted");
        confirmed_count += json_member_equals(part, "status", "confirmed");
        failed_count += json_member_equals(part, "status", "failed");
        if (!batch->error && json_get_string(part, "error"))
            batch->error =
                arena_format(arena, "Transaction %zu: %s", count, json_get_string(part, "error"));
        count++;
    }
    batch->status = submitted_count            ? PROPOSAL_SUBMITTED
                    : confirmed_count == count ? PROPOSAL_CONFIRMED
                    : confirmed_count          ? PROPOSAL_PARTIAL
                    : failed_count             ? PROPOSAL_FAILED
                                               : PROPOSAL_EXPIRED;
    if (batch->status == PROPOSAL_PARTIAL)
        batch->error = arena_format(arena,
                                    "%zu of its %zu transactions were confirmed; propose again "
                                    "only the groups of the others. %s",
                                    confirmed_count, count, batch->error);
}

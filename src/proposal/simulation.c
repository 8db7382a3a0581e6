#include "proposal/simulation.h"

#include "base/string.h"
#include "proposal/account_diff.h"
#include "proposal/account_warnings.h"
#include "proposal/amount_text.h"
#include "proposal/instruction_warnings.h"
#include "proposal/origin.h"
#include "proposal/recipients.h"
#include "proposal/summary.h"
#include "proposal/totals.h"
#include "proposal/verify_transaction.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"
#include "solana/transaction_error.h"

enum { LOG_LINE_BYTES = 240, FAILURE_LOG_LINES = 8 };
/* The margin covers a change of state before landing, and a wallet's assertions. */
enum { UNIT_MARGIN_PERCENT = 20, UNIT_MARGIN = 10000 };
/* In lamports for each transaction. */
enum { MAX_ORDINARY_FEE = 5'000'000 };

cJSON *simulation_format_logs(struct arena *arena, const cJSON *logs, size_t max_lines)
{
    cJSON *formatted = json_new_array(arena);
    size_t remaining_count = (size_t)cJSON_GetArraySize(logs);
    JSON_FOR_EACH (line, logs) {
        if (remaining_count-- > max_lines || !cJSON_IsString(line))
            continue;
        const char *text =
            string_format_excerpt(arena, span_from_string(line->valuestring), LOG_LINE_BYTES);
        json_push_string(arena, formatted, text);
    }
    return formatted;
}

bool simulation_run_parts(struct simulation *simulation, struct call *call,
                          const struct proposal *proposal, struct rpc_simulate_options options)
{
    struct arena *arena = call->arena;
    *simulation = (struct simulation){.tables = simulation->tables};
    simulation->parts = builder_list_parts(&simulation->part_count, arena, proposal);
    size_t count = simulation->part_count;
    struct rpc_simulation *runs = simulation->runs = ARENA_NEW(arena, struct rpc_simulation, count);
    struct transaction *transactions = ARENA_NEW(arena, struct transaction, count);
    for (size_t i = 0; i < count; i++) {
        struct proposal_part *part = &simulation->parts[i];
        part->unit_limit = MAX_COMPUTE_UNITS;
        if (builder_has_own_budget(&part->proposal) ||
            (!part->proposal.priority_fee && !builder_is_within_limits(part, simulation->tables)))
            part->unit_limit = 0;
        runs[i].transaction = &transactions[i];
        if (!builder_build_transaction(&transactions[i], &runs[i].serialized, call, part,
                                       simulation->tables, &(struct pubkey){}))
            return false;
    }
    options.with_inner_instructions = options.with_display_data = true;
    if (!rpc_simulate_all(runs, count, call, options))
        return false;
    while (simulation->failed_index < count && runs[simulation->failed_index].ok)
        simulation->failed_index++;
    simulation->ok = simulation->failed_index == count;
    return true;
}

uint32_t simulation_estimate_units(const struct simulation *simulation, size_t index)
{
    const struct rpc_simulation *run = &simulation->runs[index];
    uint64_t units;
    if (!run->ok || !json_to_unsigned(&units, json_get(run->result, "unitsConsumed")))
        units = compute_budget_get_default_limit(run->transaction);
    units = units < MAX_COMPUTE_UNITS ? units : MAX_COMPUTE_UNITS;
    units += units * UNIT_MARGIN_PERCENT / 100 + UNIT_MARGIN;
    /* Subtracting the index gives identical parts of a batch different signatures. */
    return (uint32_t)((units < MAX_COMPUTE_UNITS ? units : MAX_COMPUTE_UNITS) - index);
}

/* Without a priority fee, a limit matters only if the default is too low. Omitting it lets a wallet
 * add its own fee. */
static bool set_unit_limit(struct simulation *simulation, struct call *call, size_t index)
{
    struct proposal_part *part = &simulation->parts[index];
    struct transaction compiled;
    if (!builder_compile(&compiled, call, &part->proposal))
        return false;
    uint64_t units = proposal_get_number(simulation->runs[index].result, "unitsConsumed");
    bool is_needed =
        part->proposal.priority_fee || simulation->part_count > 1 ||
        units + units * UNIT_MARGIN_PERCENT / 100 > compute_budget_get_default_limit(&compiled);
    part->unit_limit =
        part->unit_limit && is_needed ? simulation_estimate_units(simulation, index) : 0;
    return true;
}

static uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

/* Adds the fee of part `index`. Its run may have had a lower priority fee, so the signer's balance
 * is corrected by the difference. */
static void add_fee(struct simulation *simulation, size_t index)
{
    const struct proposal_part *part = &simulation->parts[index];
    struct rpc_simulation *run = &simulation->runs[index];
    uint64_t run_priority_fee = compute_budget_get_max_priority_fee(run->transaction), fee;
    uint64_t bound =
        add_saturating(run->transaction->signer_count * SIGNATURE_FEE, run_priority_fee);
    if (!json_to_unsigned(&fee, json_get(run->result, "fee")))
        fee = bound;
    uint64_t priority_fee = builder_get_priority_fee(part);
    uint64_t difference = priority_fee > run_priority_fee ? priority_fee - run_priority_fee : 0;
    if (run->ok && run->changes->after.lamports > difference)
        run->changes->after.lamports -= difference;
    simulation->fee = add_saturating(simulation->fee, add_saturating(fee, difference));
    /* The node's fee includes the priority fee, which `run_priority_fee` only bounds. */
    simulation->max_fee =
        add_saturating(add_saturating(simulation->max_fee, difference + WALLET_FEE_ALLOWANCE),
                       fee > bound ? fee : bound);
}

static bool read_costs(struct simulation *simulation, struct call *call)
{
    struct arena *arena = call->arena;
    uint64_t units = 0, unit_limit = 0, priority_fee = 0;
    for (size_t i = 0; i < simulation->part_count; i++) {
        if (!set_unit_limit(simulation, call, i))
            return false;
        add_fee(simulation, i);
        units += proposal_get_number(simulation->runs[i].result, "unitsConsumed");
        unit_limit += simulation->parts[i].unit_limit;
        priority_fee += builder_get_priority_fee(&simulation->parts[i]);
    }
    cJSON *summary = simulation->summary;
    json_add_string(arena, summary, "fee", arena_format(arena, "%ju", simulation->fee));
    if (priority_fee)
        json_add_string(arena, summary, "priorityFee", arena_format(arena, "%ju", priority_fee));
    if (json_is_number(json_get(simulation->runs->result, "unitsConsumed")))
        json_add(summary, "unitsConsumed", json_new_unsigned(arena, units));
    if (unit_limit)
        json_add(summary, "unitLimit", json_new_unsigned(arena, unit_limit));
    return true;
}

static void read_failure(struct simulation *out, struct call *call)
{
    const struct rpc_simulation *run = &out->runs[out->failed_index];
    struct described_error error =
        origin_describe_error(call, &out->parts[out->failed_index].proposal, run->transaction,
                              json_get(run->result, "err"), out->logs);
    if (out->part_count > 1)
        error.message =
            arena_format(call->arena, "Transaction %zu: %s", out->failed_index, error.message);
    json_add_string(call->arena, out->summary, "error", error.message);
    json_add_string(call->arena, out->summary, "errorName", error.name);
    json_add(out->summary, "logs",
             simulation_format_logs(call->arena, out->logs, FAILURE_LOG_LINES));
    out->publisher_error = error.publisher_error;
}

/* Lists what the balances do not show: the other programs that it calls, and the signer's changes
 * that have no warning. */
static cJSON *list_other_rows(struct arena *arena, const struct simulation *simulation,
                              const cJSON *changes)
{
    cJSON *rows = json_new_array(arena), *programs = json_new_object(arena);
    JSON_FOR_EACH (change, changes)
        if (json_get_boolean(change, "yours") && !json_get_boolean(change, "alarm") &&
            string_list_contains("delegation,delegate,frozen", json_get_string(change, "kind")))
            summary_append_row(rows, arena, "change", json_get_string(change, "subject"),
                               json_get_string(change, "text"));
    for (size_t k = 0; k < simulation->part_count; k++)
        for (size_t i = 0; i < simulation->parts[k].proposal.instruction_count; i++) {
            const struct pubkey *program = &simulation->parts[k].proposal.instructions[i].program;
            const char *address =
                program_get_name(program) ? nullptr : pubkey_to_string(arena, program);
            if (!address || json_get(programs, address))
                continue;
            json_add_boolean(arena, programs, address, true);
            summary_append_row(rows, arena, "change", "Calls the program", address);
        }
    return rows;
}

static void check_fee(struct warning_list warnings, const struct simulation *simulation)
{
    if (simulation->fee / simulation->part_count > MAX_ORDINARY_FEE)
        warning_append(warnings, "fee", &simulation->parts->proposal.signer,
                       "The network fee is unusually high",
                       "It is %s, which is charged even if the transaction fails.",
                       format_sol(warnings.arena, simulation->fee));
}

static bool read_changes(struct simulation *simulation, struct call *call)
{
    enum { UNIX_TIMESTAMP_OFFSET = 32, CLOCK_BYTES = 40 };
    struct arena *arena = call->arena;
    cJSON *list = json_add(simulation->summary, "changes", json_new_array(arena));
    if (!simulation->ok)
        return true;
    const struct account *clock = simulation->runs->clock;
    bool has_time = clock && clock->data.len >= CLOCK_BYTES;
    struct summary_input input = {
        .signer = &simulation->parts->proposal.signer,
        .fee = simulation->fee,
        .rent_sysvar = simulation->runs->rent,
        .unix_time = has_time ? (int64_t)read_le(clock->data.data + UNIX_TIMESTAMP_OFFSET, 8) : 0};
    input.changes = totals_merge_changes(&input.change_count, arena, simulation);
    struct warning_list warnings = {arena, json_new_array(arena)};
    for (size_t i = 0; i < input.change_count; i++) {
        if (clock && !has_time && has_scaled_mint(&input.changes[i]))
            return rpc_fail_malformed_response(call, "getMultipleAccounts");
        account_diff_append(list, warnings, input.signer, &input.changes[i], input.unix_time);
        account_warnings_append(warnings, input.signer, &input.changes[i]);
    }
    account_warnings_check_rent(warnings, input.signer, input.changes, input.change_count);
    instruction_warnings_check_native(warnings, simulation);
    check_fee(warnings, simulation);
    input.other_rows = list_other_rows(arena, simulation, list);
    const cJSON *rows = json_add(simulation->summary, "summary", summary_create(arena, &input));
    json_add(simulation->summary, "warnings", warnings.items);
    return recipients_check(warnings, call, input.signer, rows);
}

bool simulation_summarize(struct simulation *simulation, struct call *call)
{
    struct arena *arena = call->arena;
    simulation->summary = json_new_object(arena);
    if (!simulation->ok || simulation->part_count == 1)
        simulation->logs = json_get(
            simulation->runs[simulation->ok ? 0 : simulation->failed_index].result, "logs");
    json_add_boolean(arena, simulation->summary, "ok", simulation->ok);
    if (transaction_log_is_truncated(simulation->logs))
        json_add_boolean(arena, simulation->summary, "logsTruncated", true);
    if (!simulation->ok)
        read_failure(simulation, call);
    return read_costs(simulation, call) && read_changes(simulation, call);
}

bool simulation_run(struct simulation *out, struct call *call, const struct proposal *proposal)
{
    return builder_fetch_tables(&out->tables, call, proposal) &&
           simulation_run_parts(out, call, proposal, (struct rpc_simulate_options){}) &&
           simulation_summarize(out, call);
}

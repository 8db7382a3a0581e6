#include "proposal/builder.h"
#include "solana/compute_budget.h"
#include "solana/programs.h"

enum { MAX_ACCOUNT_LOCKS = 64, BUDGET_INSTRUCTION_COUNT = 2 };

struct proposal_part *builder_list_parts(size_t *count, struct arena *arena,
                                         const struct proposal *proposal)
{
    struct proposal_part *parts = nullptr;
    size_t first = 0;
    *count = 0;
    if (!proposal->parts)
        ARENA_PUSH(arena, parts, *count) =
            (struct proposal_part){.proposal = *proposal, .preserves_indexes = true};
    JSON_FOR_EACH (part, proposal->parts) {
        struct proposal view = *proposal;
        view.batch_id = proposal->id;
        view.parts = view.origin = nullptr;
        view.instructions += first;
        view.instruction_count = proposal_get_number(part, "instructionCount");
        view.priority_fee = proposal_get_number(part, "priorityFee");
        first += view.instruction_count;
        ARENA_PUSH(arena, parts, *count) =
            (struct proposal_part){.proposal = view, .preserves_indexes = true};
    }
    return parts;
}

bool builder_has_own_budget(const struct proposal *proposal)
{
    for (size_t i = 0; i < proposal->instruction_count; i++)
        if (pubkey_equal(&proposal->instructions[i].program, &compute_budget_program))
            return true;
    return false;
}

/* Returns whether `proposal` ends with a Solana Pay transfer, which a merchant expects to be the
 * last instruction, and calls no program that could depend on an instruction's index. */
static bool has_payment_reference(const struct proposal *proposal)
{
    for (size_t i = 0; i < proposal->instruction_count; i++)
        if (!program_get_name(&proposal->instructions[i].program))
            return false;
    const struct instruction *last = &proposal->instructions[proposal->instruction_count - 1];
    if (!last->account_count)
        return false;
    const struct account_meta *reference = &last->accounts[last->account_count - 1];
    return !reference->is_signer && !reference->is_writable &&
           (pubkey_equal(&last->program, &system_program) || program_is_token(&last->program));
}

static uint64_t compute_unit_price(const struct proposal_part *part)
{
    return part->unit_limit ? part->proposal.priority_fee * MICRO_LAMPORTS / part->unit_limit : 0;
}

uint64_t builder_get_priority_fee(const struct proposal_part *part)
{
    return (compute_unit_price(part) * part->unit_limit + MICRO_LAMPORTS - 1) / MICRO_LAMPORTS;
}

struct instruction *builder_list_instructions(size_t *count, struct arena *arena,
                                              const struct proposal_part *part)
{
    size_t own_count = part->proposal.instruction_count, budget_count = 0;
    struct instruction *list =
        ARENA_NEW(arena, struct instruction, own_count + BUDGET_INSTRUCTION_COUNT);
    bool is_budget_first = !part->preserves_indexes && has_payment_reference(&part->proposal);
    struct instruction *budget = is_budget_first ? list : list + own_count;
    if (part->unit_limit)
        budget[budget_count++] =
            compute_budget_create_instruction(arena, BUDGET_UNIT_LIMIT, part->unit_limit);
    if (part->unit_limit && part->proposal.priority_fee)
        budget[budget_count++] =
            compute_budget_create_instruction(arena, BUDGET_UNIT_PRICE, compute_unit_price(part));
    memcpy(is_budget_first ? list + budget_count : list, part->proposal.instructions,
           own_count * sizeof *list);
    *count = own_count + budget_count;
    return list;
}

bool builder_fetch_tables(struct lookup_tables *out, struct call *call,
                          const struct proposal *proposal)
{
    struct pubkey *addresses = nullptr;
    size_t count = 0;
    JSON_FOR_EACH (address, proposal->lookup_tables) {
        const char *name = arena_format(call->arena, "lookupTables[%zu]", count);
        struct span text = span_from_string(cJSON_IsString(address) ? address->valuestring : "");
        if (!pubkey_parse_argument(&ARENA_PUSH(call->arena, addresses, count), call, name, text))
            return false;
    }
    return lookup_tables_fetch(out, call, addresses, count);
}

bool builder_compile(struct transaction *out, struct call *call, const struct proposal *proposal)
{
    const char *error_message = message_compile(
        out, call->arena, &proposal->signer, proposal->instructions, proposal->instruction_count);
    return !error_message || call_fail(call, ERROR_INVALID, "The transaction %s", error_message);
}

static const char *serialize_part(struct span *serialized, struct arena *arena,
                                  const struct proposal_part *part, struct lookup_tables tables,
                                  const struct pubkey *blockhash)
{
    struct transaction compiled;
    size_t count;
    const struct instruction *instructions = builder_list_instructions(&count, arena, part);
    const char *error_message =
        message_compile(&compiled, arena, &part->proposal.signer, instructions, count);
    if (error_message)
        return error_message;
    if ((error_message = message_serialize(serialized, arena, &compiled, blockhash, tables)))
        return arena_format(arena,
                            "%s. Pass lookupTables that contain its accounts, or split its "
                            "instructions into a batch",
                            error_message);
    return compiled.key_count > MAX_ACCOUNT_LOCKS
               ? arena_format(arena,
                              "has %zu accounts, above the limit of %d. Split its instructions "
                              "into a batch",
                              compiled.key_count, MAX_ACCOUNT_LOCKS)
               : nullptr;
}

bool builder_is_within_limits(const struct proposal_part *part, struct lookup_tables tables)
{
    struct arena arena = {};
    struct span serialized;
    bool is_valid = !serialize_part(&serialized, &arena, part, tables, &(struct pubkey){});
    arena_free(&arena);
    return is_valid;
}

bool builder_build_transaction(struct transaction *out, struct span *serialized, struct call *call,
                               const struct proposal_part *part, struct lookup_tables tables,
                               const struct pubkey *blockhash)
{
    const char *error_message = serialize_part(serialized, call->arena, part, tables, blockhash);
    if (!error_message && !(error_message = transaction_decode(out, call->arena, *serialized)) &&
        !(error_message = lookup_table_resolve_keys(out, call->arena, tables)))
        return true;
    call_fail(call, ERROR_INVALID, "The transaction %s", error_message);
    return false;
}

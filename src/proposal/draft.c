#include "proposal/draft.h"
#include "base/encoding.h"
#include "idl/sanitize.h"
#include "proposal/batch.h"
#include "proposal/bounds.h"
#include "proposal/origin.h"
#include "proposal/priority_fee.h"
#include "proposal/signing.h"
#include "solana/compute_budget.h"
#include "solana/programs.h"
#include <sodium.h>

enum { DEFAULT_LIFETIME_S = 3600, MAX_LIFETIME_S = 24 * 3600, MAX_LOOKUP_TABLES = 32 };

/* `fee_payer` is that of a prebuilt transaction, or nullptr. */
static bool read_signer(struct pubkey *out, struct call *call, const struct proposal_draft *draft,
                        const char *fee_payer)
{
    const char *signer_address = draft->signer ? draft->signer : call_get_default_signer(call);
    if (!signer_address && !(signer_address = fee_payer))
        return call_fail(call, ERROR_INVALID,
                         "signer is required: the address of the wallet that will sign (or set "
                         "SOLUA_SIGNER)");
    if (!pubkey_parse_argument(out, call, "signer", span_from_string(signer_address)))
        return false;
    const char *allowed = call->caller ? call->caller->signer : nullptr;
    if (allowed && strcmp(pubkey_to_string(call->arena, out), allowed) != 0)
        return call_fail(
            call, ERROR_FORBIDDEN,
            "%s may create proposals only for the signer %s (--signer); pass it as signer",
            call->caller->name, allowed);
    /* Stricter than a curve check, which the all-zero address and other small-order points pass. */
    return crypto_core_ed25519_is_valid_point((const unsigned char *)out) ||
           call_fail(call, ERROR_INVALID,
                     "%s %s has no private key, so nothing can sign for it: it is not an Ed25519 "
                     "public key. It may be a program-derived address; use a wallet's address",
                     draft->signer ? "signer" : "SOLUA_SIGNER", signer_address);
}

static bool decode_prebuilt(struct transaction *out, struct call *call, const char *encoded)
{
    struct span serialized = {};
    const char *error_message = "is not base64, with its padding";
    if (base64_decode(&serialized, call->arena, span_from_string(encoded)) &&
        !(error_message = transaction_decode(out, call->arena, serialized)))
        return true;
    if (serialized.len > TRANSACTION_MAX_BYTES)
        error_message = arena_format(call->arena,
                                     "%s: its size is %zu. Build it as v0 with lookup tables, or "
                                     "split its instructions",
                                     error_message, serialized.len);
    call_fail(call, ERROR_INVALID, "transaction %s", error_message);
    return false;
}

/* Takes the instructions and the lookup tables. solua sets its own blockhash, and replaces the fee
 * and the limits in a v1 header. */
static bool read_prebuilt(struct proposal *out, struct lookup_tables *tables, struct call *call,
                          const struct proposal_draft *draft)
{
    struct arena *arena = call->arena;
    struct transaction transaction;
    if (!decode_prebuilt(&transaction, call, draft->transaction) ||
        !read_signer(&out->signer, call, draft, pubkey_to_string(arena, &transaction.keys->key)))
        return false;
    for (size_t i = 0; i < transaction.signer_count; i++)
        if (!pubkey_equal(&transaction.keys[i].key, &out->signer) &&
            (!i ||
             !json_get(out->new_account_seeds, pubkey_to_string(arena, &transaction.keys[i].key))))
            return call_fail(call, ERROR_INVALID,
                             "transaction needs the signature of the unknown signer %s, but a "
                             "proposal has one signer, %s, which pays the fee",
                             pubkey_to_string(arena, &transaction.keys[i].key),
                             pubkey_to_string(arena, &out->signer));
    if (transaction_find_bad_signature(&transaction) != 0)
        return call_fail(call, ERROR_INVALID,
                         "transaction is already signed by %s, so anyone who has it can send it, "
                         "and a proposal could pay twice. Nothing was stored. Once it can no "
                         "longer land, pass it unsigned",
                         pubkey_to_string(arena, &out->signer));
    if (transaction.lookup_count && !out->lookup_tables)
        out->lookup_tables = json_new_array(arena);
    for (size_t i = 0; i < transaction.lookup_count; i++)
        json_push(out->lookup_tables, pubkey_to_json(arena, transaction.lookups[i].table));
    if (!builder_fetch_tables(tables, call, out))
        return false;
    const char *error_message = lookup_table_resolve_keys(&transaction, arena, *tables);
    if (error_message)
        return call_fail(call, ERROR_INVALID, "transaction %s", error_message);
    for (size_t i = 0; i < transaction.instruction_count; i++)
        ARENA_PUSH(arena, out->instructions, out->instruction_count) =
            transaction_get_instruction(arena, &transaction, i);
    if (transaction.config.has_heap_size)
        ARENA_PUSH(arena, out->instructions, out->instruction_count) =
            compute_budget_create_instruction(arena, BUDGET_HEAP_SIZE,
                                              transaction.config.heap_size);
    return true;
}

static bool read_instructions(struct proposal *out, struct lookup_tables *tables, struct call *call,
                              const struct proposal_draft *draft)
{
    if (draft->transaction)
        return read_prebuilt(out, tables, call, draft);
    for (size_t i = 0; i < draft->instruction_count; i++)
        ARENA_PUSH(call->arena, out->instructions, out->instruction_count) = draft->instructions[i];
    return read_signer(&out->signer, call, draft, nullptr) &&
           builder_fetch_tables(tables, call, out);
}

static const char *format_instruction_path(struct arena *arena, const struct proposal_draft *draft,
                                           size_t index)
{
    size_t group = 0;
    if (!draft->group_count)
        return arena_format(arena, "instructions[%zu]", index);
    while (index >= draft->group_sizes[group])
        index -= draft->group_sizes[group++];
    return arena_format(arena, "%s[%zu][%zu]", draft->group_name, group, index);
}

static bool check_instructions(struct call *call, const struct proposal *proposal,
                               const struct proposal_draft *draft)
{
    struct arena *arena = call->arena;
    if (!proposal->instruction_count)
        return call_fail(call, ERROR_INVALID, "A proposal needs at least one instruction");
    for (size_t i = 0; i < proposal->instruction_count; i++) {
        const struct instruction *instruction = &proposal->instructions[i];
        if (pubkey_equal(&instruction->program, &compute_budget_program) &&
            (draft->group_count || draft->priority_fee))
            return call_fail(call, ERROR_INVALID,
                             "%s is a Compute Budget instruction, which cannot be combined with %s",
                             format_instruction_path(arena, draft, i),
                             draft->group_count ? "a batch" : "priorityFee");
        for (size_t j = 0; j < instruction->account_count; j++) {
            const struct account_meta *account = &instruction->accounts[j];
            if (account->is_signer && !pubkey_equal(&account->key, &proposal->signer) &&
                !json_get(proposal->new_account_seeds, pubkey_to_string(arena, &account->key)))
                return call_fail(call, ERROR_INVALID,
                                 "A proposal has one signer, %s, but %s needs a second: %s. For an "
                                 "account that it creates, use newAccounts",
                                 pubkey_to_string(arena, &proposal->signer),
                                 format_instruction_path(arena, draft, i),
                                 pubkey_to_string(arena, &account->key));
        }
    }
    return true;
}

static bool read_options(struct proposal *out, struct call *call,
                         const struct proposal_draft *draft)
{
    struct arena *arena = call->arena;
    const cJSON *tables = draft->lookup_tables;
    /* An empty Lua table is converted to an object. */
    if (tables && !tables->child && (cJSON_IsArray(tables) || cJSON_IsObject(tables)))
        tables = nullptr;
    if (tables && (!cJSON_IsArray(tables) || cJSON_GetArraySize(tables) > MAX_LOOKUP_TABLES))
        return call_fail(call, ERROR_INVALID, "lookupTables must be an array of at most %d",
                         MAX_LOOKUP_TABLES);
    if (draft->lifetime_s > MAX_LIFETIME_S)
        return call_fail(call, ERROR_INVALID, "ttl is %ju, but must be at most %d seconds",
                         (uintmax_t)draft->lifetime_s, MAX_LIFETIME_S);
    if (draft->priority_fee && (!json_to_unsigned(&out->priority_fee, draft->priority_fee) ||
                                out->priority_fee > MAX_PRIORITY_FEE))
        return call_fail(call, ERROR_INVALID, "priorityFee must be an integer of 0 to %d lamports",
                         MAX_PRIORITY_FEE);
    out->expires_at =
        out->created_at + 1000 * (draft->lifetime_s ? draft->lifetime_s : DEFAULT_LIFETIME_S);
    out->lookup_tables = tables ? json_copy(arena, tables) : nullptr;
    out->bounds = draft->bounds ? json_copy(arena, draft->bounds) : nullptr;
    if (json_get_first_child(draft->new_account_seeds)) {
        out->new_account_seeds = json_copy(arena, draft->new_account_seeds);
        out->new_accounts = json_new_array(arena);
        JSON_FOR_EACH (seed, draft->new_account_seeds)
            json_push_string(arena, out->new_accounts, seed->string);
    }
    return bounds_validate(call, out->bounds);
}

static bool simulate_proposal(struct proposal *proposal, struct simulation *simulation,
                              struct call *call, const struct proposal_draft *draft)
{
    struct cluster cluster;
    struct rpc_request fee_request = priority_fee_create_request(call->arena, proposal);
    /* A batch's requests often span two slots, and each review simulates it again. */
    struct rpc_simulate_options options = {
        .is_single_attempt = draft->group_count && !draft->bounds,
        .concurrent_request = draft->priority_fee ? nullptr : &fee_request};
    if (!rpc_get_cluster(&cluster, call))
        return false;
    proposal->cluster = cluster.name;
    proposal->genesis_hash = arena_copy_string(call->arena, cluster.genesis_hash);
    if (draft->group_count ? !batch_pack_and_simulate(proposal, simulation, call, draft, options)
                           : !simulation_run_parts(simulation, call, proposal, options))
        return false;
    if (!draft->priority_fee)
        priority_fee_set_default(proposal, simulation, call->arena, &fee_request);
    if (!simulation_summarize(simulation, call))
        return false;
    proposal->simulation = simulation->summary;
    return (!simulation->ok && !proposal->bounds) ||
           signing_check_simulation(call, proposal, simulation);
}

bool draft_prepare_proposal(struct proposal *out, struct call *call,
                            const struct proposal_draft *draft)
{
    struct arena *arena = call->arena;
    struct simulation simulation = {};
    *out = (struct proposal){
        .caller = call->caller->name,
        .tool = call->permissions ? call->permissions->tool : nullptr,
        .note = sanitize_text(arena, draft->note, SANITIZED_TEXT_BYTES),
        .created_at = (uint64_t)call_get_unix_ms(call),
        .origin = draft->origin ? origin_to_json(arena, draft->origin, draft->instruction_count - 1)
                                : nullptr,
        .issued = json_new_object(arena),
    };
    return read_options(out, call, draft) &&
           read_instructions(out, &simulation.tables, call, draft) &&
           check_instructions(call, out, draft) && simulate_proposal(out, &simulation, call, draft);
}

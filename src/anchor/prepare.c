#include "anchor/anchor.h"
#include "anchor/request.h"
#include "base/sorted_index.h"
#include "idl/borsh.h"
#include "idl/resolve.h"
#include "idl/sanitize.h"
#include "solana/programs.h"
#include "json/write.h"

/* Returns the IDL's entry for the instruction, or nullptr. */
static const struct idl_entry *build_instruction(struct instruction *out, struct call *call,
                                                 const cJSON *request,
                                                 const struct idl_lookup *lookup)
{
    const struct idl_entry *entry =
        anchor_get_entry(call, request, "instruction", &lookup->idl->instructions);
    struct pubkey signer;
    struct idl_request resolve_request = {&lookup->program, .args = json_get(request, "args"),
                                          .accounts = json_get(request, "accounts")};
    bool has_signer = json_get(request, "signer");
    if (!entry || (has_signer && !anchor_get_pubkey_member(&signer, call, request, "signer")))
        return nullptr;
    if (entry->is_discriminator_assumed && program_get_name(&lookup->program)) {
        call_fail(call, ERROR_INVALID,
                  "The IDL lists no discriminator for %s, and %s does not use Anchor's",
                  sanitize_name(call->arena, entry->name),
                  program_format_name(call->arena, &lookup->program));
        return nullptr;
    }
    if (has_signer || pubkey_parse(&signer, span_from_string(call_get_default_signer(call))))
        resolve_request.signer = &signer;
    return idl_resolve(out, call, lookup->idl, entry, &resolve_request) &&
                   instruction_append_remaining_accounts(out, call,
                                                         json_get(request, "remainingAccounts"))
               ? entry
               : nullptr;
}

static bool write_instruction(struct buffer *out, struct call *call, const cJSON *request,
                              const struct idl_lookup *lookup)
{
    struct instruction instruction;
    if (!build_instruction(&instruction, call, request, lookup))
        return false;
    json_write(out, instruction_to_json(call->arena, &instruction));
    return true;
}

/* Decodes the arguments for the review from `data`, the exact bytes that will be signed. */
static const cJSON *decode_arguments(struct call *call, const struct idl_entry *entry,
                                     struct span data)
{
    data = span_skip(data, entry->discriminator.len);
    return borsh_decode_tree(call, entry->type, &data, "args");
}

/* Generates a one-time key for each name in `call_request.newAccounts`, and adds its address to
 * `call_request.accounts`. */
static bool add_new_accounts(cJSON *seeds, struct call *call, cJSON *call_request)
{
    struct arena *arena = call->arena;
    const cJSON *names = json_get(call_request, "newAccounts");
    cJSON *accounts = json_get(call_request, "accounts");
    if (names && !cJSON_IsArray(names))
        return call_fail(call, ERROR_INVALID, "newAccounts must be an array of account names");
    if (names && !accounts)
        accounts = json_add(call_request, "accounts", json_new_object(arena));
    JSON_FOR_EACH (name, names) {
        if (!cJSON_IsString(name) || !cJSON_IsObject(accounts) ||
            json_get(accounts, name->valuestring))
            return call_fail(call, ERROR_INVALID,
                             "newAccounts must list, once each, names that accounts omits");
        struct one_time_key key = proposal_draft_generate_key(arena);
        json_add_string(arena, accounts, name->valuestring, key.address);
        json_add_string(arena, seeds, key.address, key.seed);
    }
    return true;
}

/* Returns a copy of `request` in which the members of `item`, of its `batch`, take precedence.
 * `args` and `accounts` are merged by name, so that a shared optional value is not dropped. */
static cJSON *merge_batch_item(struct arena *arena, const cJSON *request, const cJSON *item)
{
    static const char *const shared_names[] = {"instruction",       "args",        "accounts",
                                               "remainingAccounts", "newAccounts", "signer"};
    cJSON *merged = json_new_object(arena);
    for (size_t i = 0; i < COUNT(shared_names); i++) {
        const char *name = shared_names[i];
        const cJSON *own = json_get(item, name), *shared = json_get(request, name);
        if (!own && !shared)
            continue;
        cJSON *value = json_add(merged, name, json_copy(arena, own ? own : shared));
        if (!cJSON_IsObject(own) || !cJSON_IsObject(shared))
            continue;
        struct sorted_index own_members = json_index_members(arena, own);
        JSON_FOR_EACH (member, shared)
            if (!sorted_index_find(&own_members, member->string))
                json_add(value, member->string, json_copy(arena, member));
    }
    return merged;
}

/* Sets the instructions of `draft`: one, or a group of one for each item of `request.batch`.
 * Returns the IDL's entry for the last, or nullptr. */
static const struct idl_entry *build_instructions(struct proposal_draft *draft, struct call *call,
                                                  const cJSON *request,
                                                  const struct idl_lookup *lookup)
{
    struct arena *arena = call->arena;
    const cJSON *batch = json_get(request, "batch"), *item = json_get_first_child(batch);
    if (batch && (!cJSON_IsArray(batch) || !item)) {
        call_fail(call, ERROR_INVALID, "batch must be an array with at least one item");
        return nullptr;
    }
    size_t count = batch ? (size_t)cJSON_GetArraySize(batch) : 1;
    struct instruction *instructions = ARENA_NEW(arena, struct instruction, count);
    size_t *group_sizes = ARENA_NEW(arena, size_t, count);
    cJSON *seeds = json_new_object(arena);
    const struct idl_entry *entry = nullptr;
    for (size_t i = 0; i < count; i++, item = item ? item->next : nullptr) {
        cJSON *call_request = merge_batch_item(arena, request, item);
        group_sizes[i] = 1;
        if (add_new_accounts(seeds, call, call_request) &&
            (entry = build_instruction(&instructions[i], call, call_request, lookup)))
            continue;
        if (batch)
            call_fail(call, call->error.kind, "batch[%zu]: %s", i, call->error.message);
        return nullptr;
    }
    *draft = (struct proposal_draft){.instructions = instructions,
                                     .instruction_count = count,
                                     .new_account_seeds = seeds,
                                     .group_sizes = group_sizes,
                                     .group_count = batch ? count : 0,
                                     .group_name = "batch"};
    return entry;
}

static bool build_draft(struct anchor_draft *out, struct call *call, const cJSON *request,
                        const struct idl_lookup *lookup)
{
    struct arena *arena = call->arena;
    struct proposal_draft *draft = &out->draft;
    if (!json_get(request, "signer") && !call_get_default_signer(call))
        return call_fail(call, ERROR_INVALID, "signer is required, as SOLUA_SIGNER is not set");
    const struct idl_entry *entry = build_instructions(draft, call, request, lookup);
    if (!entry)
        return false;
    const struct instruction *last = &draft->instructions[draft->instruction_count - 1];
    const cJSON *args = decode_arguments(call, entry, last->data);
    if (!args)
        return false;

    const char **names = ARENA_NEW(arena, const char *, entry->account_count);
    for (size_t i = 0; i < entry->account_count; i++)
        names[i] = entry->accounts[i].name;
    cJSON *claims = json_new_object(arena);
    json_add_string(arena, claims, "Program", lookup->idl->name);
    json_add_string(arena, claims, "Description", entry->docs);
    struct proposal_origin origin = {.source = SOURCE_ANCHOR,
                                     .name = entry->name,
                                     .arguments = args,
                                     .account_names = names,
                                     .account_name_count = entry->account_count,
                                     .claims = claims,
                                     .fingerprint = lookup->fingerprint};
    draft->origin = proposal_draft_create(arena, last, &origin).origin;
    draft->signer = json_get_string(request, "signer");
    draft->note = json_get_string(request, "note");
    draft->lookup_tables = json_get(request, "lookupTables");
    draft->priority_fee = json_get(request, "priorityFee");
    draft->bounds = json_get(request, "bounds");
    out->is_discriminator_assumed = entry->is_discriminator_assumed;
    return true;
}

bool anchor_instruction(struct buffer *out, struct call *call, const cJSON *request)
{
    return anchor_run_with_idl(out, call, request, write_instruction);
}

bool anchor_build_draft(struct anchor_draft *out, struct call *call, const cJSON *request)
{
    struct idl_lookup lookup;
    if (!anchor_load_idl(&lookup, call, request))
        return false;
    bool ok = build_draft(out, call, request, &lookup);
    idl_release(&lookup);
    return ok;
}

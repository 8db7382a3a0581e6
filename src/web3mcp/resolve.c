#include "web3mcp/resolve.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "idl/resolve.h"
#include "idl/sanitize.h"
#include "idl/signer.h"
#include "web3mcp/name_index.h"

static const char *format_suggestion(struct arena *arena, const struct suggestion *suggestion)
{
    return suggestion->best_match
               ? arena_format(arena, "; did you mean %s?", suggestion->best_match)
               : "";
}

static bool find_tool(struct resolved_call *resolved_call, struct call *call,
                      const struct discovery *discovery, struct span name, bool is_read)
{
    const struct config_tool *tools = discovery->config->tools,
                             *end = tools + discovery->config->tool_count;
    for (resolved_call->tool = tools; resolved_call->tool < end; resolved_call->tool++)
        if (span_equals_string(name, resolved_call->tool->name))
            return resolved_call->tool->is_read == is_read ||
                   call_fail(call, ERROR_INVALID, "%s is %s", resolved_call->tool->name,
                             is_read ? "an instruction: prepare it, as it cannot be read"
                                     : "a read: read it, as there is nothing to prepare");
    struct suggestion suggestion = {
        .query = string_format_excerpt(call->arena, name, SANITIZED_NAME_BYTES)};
    for (const struct config_tool *tool = tools; tool < end; tool++)
        suggestion_add_candidate(&suggestion, tool->name);
    return call_fail(call, ERROR_INVALID, "The program %s has no tool %s on %s%s",
                     discovery->program_id, suggestion.query, discovery->cluster.name,
                     format_suggestion(call->arena, &suggestion));
}

/* Returns nullptr, or what the value must be. */
static const char *check_value(const struct idl_type *type, const cJSON *value)
{
    uint64_t number;
    if (type->kind == IDL_BOOL)
        return cJSON_IsBool(value) ? nullptr : "true or false";
    if (type->kind == IDL_PUBKEY)
        return pubkey_from_json(&(struct pubkey){}, value) ? nullptr : "base58 for 32 bytes";
    return cJSON_IsString(value) && value->valuestring[0] != '0' &&
                   string_to_unsigned(&number, span_from_string(value->valuestring))
               ? nullptr
               : "a string of digits from \"1\" to \"18446744073709551615\", with no leading zero";
}

static bool reject_unknown_argument(struct call *call, const struct config_tool *tool,
                                    const char *name)
{
    struct suggestion suggestion = {.query = sanitize_name(call->arena, name)};
    for (size_t i = 0; i < tool->input_count; i++)
        suggestion_add_candidate(&suggestion, tool->inputs[i].display_name);
    return call_fail(call, ERROR_INVALID, "Unknown argument %s for %s%s", suggestion.query,
                     tool->name, format_suggestion(call->arena, &suggestion));
}

static bool read_arguments(struct resolved_call *resolved_call, struct call *call,
                           const cJSON *args)
{
    const struct config_tool *tool = resolved_call->tool;
    if (args && !cJSON_IsObject(args))
        return call_fail(call, ERROR_INVALID, "args must be an object, received %s",
                         json_get_type_name(args));
    struct name_index arguments = name_index_create(call->arena, args);
    resolved_call->values = ARENA_NEW(call->arena, const cJSON *, tool->input_count);
    for (size_t i = 0; i < tool->input_count; i++) {
        struct name_entry *value = name_index_find(&arguments, tool->inputs[i].name);
        if (value || (value = name_index_find(&arguments, tool->inputs[i].display_name))) {
            value->is_used = true;
            resolved_call->values[i] = value->node;
        }
    }
    const struct name_entry *unknown = name_index_find_unused(&arguments);
    if (unknown)
        return reject_unknown_argument(call, tool, unknown->name);
    for (size_t i = 0; i < tool->input_count; i++) {
        const char *name = tool->inputs[i].display_name, *expected;
        if (!resolved_call->values[i])
            return call_fail(call, ERROR_INVALID, "%s is required", name);
        if ((expected = check_value(tool->inputs[i].type, resolved_call->values[i])))
            return call_fail(call, ERROR_INVALID, "%s must be %s", name, expected);
    }
    return true;
}

static bool read_signer(struct resolved_call *resolved_call, struct call *call, struct span signer)
{
    if (!signer.data && !resolved_call->tool->needs_signer)
        return true;
    if (!signer.data && !call_get_default_signer(call))
        return call_fail(call, ERROR_INVALID, "signer is required, as SOLUA_SIGNER is not set");
    return pubkey_parse_argument(&resolved_call->signer, call, "signer",
                                 signer.data ? signer
                                             : span_from_string(call_get_default_signer(call)));
}

/* Returns the key at index `input`, which read_arguments has validated. */
static const struct pubkey *get_input_key(struct arena *arena,
                                          const struct resolved_call *resolved_call, size_t input)
{
    struct pubkey *key = ARENA_NEW(arena, struct pubkey, 1);
    return pubkey_from_json(key, resolved_call->values[input]) ? key : nullptr;
}

static struct idl_seed convert_seed(struct arena *arena, const struct resolved_call *resolved_call,
                                    const struct idl_instruction_account *account_specs,
                                    const struct config_seed *seed)
{
    if (seed->bytes.data)
        return (struct idl_seed){SEED_CONSTANT, .bytes = seed->bytes};
    if (resolved_call->tool->is_read)
        return (struct idl_seed){SEED_CONSTANT, .bytes = pubkey_to_span(get_input_key(
                                                    arena, resolved_call, seed->index))};
    return (struct idl_seed){SEED_ACCOUNT, .account = &account_specs[seed->index]};
}

/* Converts the tool's account sources to IDL hints, and resolves them with idl_resolve. */
static bool resolve_accounts(struct resolved_call *resolved_call, struct call *call,
                             const struct pubkey *program)
{
    static const struct idl_type no_arguments = {.kind = IDL_STRUCT};
    const struct config_tool *tool = resolved_call->tool;
    struct idl_instruction_account *account_specs =
        ARENA_NEW(call->arena, struct idl_instruction_account, tool->account_count);
    for (size_t i = 0; i < tool->account_count; i++) {
        const struct config_account *account = &tool->accounts[i];
        account_specs[i] = (struct idl_instruction_account){
            .name = account->name,
            .is_writable = account->is_writable,
            .is_signer = account->source == FROM_SIGNER,
            .address = account->source == FROM_CONFIG ? &account->address
                       : account->source == FROM_INPUT
                           ? get_input_key(call->arena, resolved_call, account->input)
                           : nullptr,
            .is_pda = account->source == FROM_SEEDS,
            .seeds = ARENA_NEW(call->arena, struct idl_seed, account->seed_count),
            .seed_count = account->seed_count,
        };
        for (size_t seed = 0; seed < account->seed_count; seed++)
            account_specs[i].seeds[seed] =
                convert_seed(call->arena, resolved_call, account_specs, &account->seeds[seed]);
    }
    struct idl_entry entry = {.name = tool->name,
                              .type = &no_arguments,
                              .accounts = account_specs,
                              .account_count = tool->account_count};
    for (size_t i = 0; i < tool->account_count; i++)
        if (account_specs[i].is_signer && !signer_is_wallet(&entry, &account_specs[i]))
            return call_fail(call, ERROR_INVALID,
                             "%s cannot be prepared: its signing account %s may be a new account "
                             "with its own keypair, and Web3MCP can only bind it to signer",
                             tool->name, account_specs[i].name);
    struct instruction resolved;
    if (!idl_resolve(&resolved, call, nullptr, &entry,
                     &(struct idl_request){.program = program, .signer = &resolved_call->signer}))
        return false;
    resolved_call->accounts = resolved.accounts;
    return true;
}

bool resolved_call_create(struct resolved_call *out, struct call *call,
                          const struct discovery *discovery, const struct web3mcp_request *request,
                          bool is_read)
{
    *out = (struct resolved_call){};
    return find_tool(out, call, discovery, request->tool, is_read) &&
           read_arguments(out, call, request->args) && read_signer(out, call, request->signer) &&
           resolve_accounts(out, call, &discovery->program);
}

#include "proposal/origin.h"
#include "base/string.h"
#include "idl/annotator.h"
#include "idl/sanitize.h"
#include "solana/programs.h"
#include "solana/transaction_error.h"
#include "web3mcp/web3mcp.h"

enum { MAX_CLAIMS = 8, MAX_ERRORS = 512, MESSAGE_BYTES = 200 };

static const struct source {
    const char *title;
    bool (*check_fingerprint)(struct call *call, const char *program_id, const char *fingerprint);
} sources[SOURCE_COUNT] = {
    [SOURCE_WEB3MCP] = {"Web3MCP config", web3mcp_check_fingerprint},
    [SOURCE_ANCHOR] = {"Anchor IDL", anchor_check_fingerprint},
};

void push_labelled_text(struct arena *arena, cJSON *list, const char *label, const char *text)
{
    if (!text)
        return;
    cJSON *entry = json_push(list, json_new_object(arena));
    json_add_string(arena, entry, "label", label);
    json_add_string(arena, entry, "text", text);
}

static cJSON *errors_to_json(struct arena *arena, const cJSON *errors)
{
    cJSON *by_code = json_new_object(arena);
    size_t count = 0;
    JSON_FOR_EACH (error, errors) {
        const char *message = json_get_string(error, "msg");
        uint64_t code;
        if (!json_to_unsigned(&code, json_get(error, "code")) || count++ >= MAX_ERRORS)
            continue;
        cJSON *entry = json_add(by_code, arena_format(arena, "%ju", code), json_new_object(arena));
        json_add_string(arena, entry, "name",
                        sanitize_identifier(arena, json_get_string(error, "name")));
        json_add_string(arena, entry, "message", sanitize_text(arena, message, MESSAGE_BYTES));
    }
    return by_code;
}

cJSON *origin_to_json(struct arena *arena, const struct proposal_origin *origin, size_t instruction)
{
    cJSON *out = json_new_object(arena);
    json_add_string(arena, out, "source", sources[origin->source].title);
    json_add(out, "instruction", json_new_unsigned(arena, instruction));
    json_add_string(arena, out, "name", sanitize_identifier(arena, origin->name));
    if (origin->arguments)
        json_add(out, "args", json_copy(arena, origin->arguments));
    cJSON *accounts = json_add(out, "accounts", json_new_array(arena));
    for (size_t i = 0; i < origin->account_name_count; i++)
        json_push_string(arena, accounts, sanitize_identifier(arena, origin->account_names[i]));
    json_add(out, "errors", errors_to_json(arena, origin->errors));
    cJSON *claims = json_add(out, "claims", json_new_array(arena));
    JSON_FOR_EACH (claim, origin->claims)
        if (cJSON_IsString(claim) && cJSON_GetArraySize(claims) < MAX_CLAIMS)
            push_labelled_text(arena, claims, sanitize_name(arena, claim->string),
                               sanitize_text(arena, claim->valuestring, SANITIZED_TEXT_BYTES));
    json_add_string(arena, out, "fingerprint", origin->fingerprint);
    return out;
}

const cJSON *origin_find(const struct proposal *proposal, size_t instruction)
{
    uint64_t index;
    return json_to_unsigned(&index, json_get(proposal->origin, "instruction")) &&
                   index == instruction
               ? proposal->origin
               : nullptr;
}

const char *origin_get_title(const cJSON *origin)
{
    return json_get_string(origin, "source");
}

static const struct pubkey *get_origin_program(const struct proposal *proposal)
{
    for (size_t i = 0; i < proposal->instruction_count; i++)
        if (origin_find(proposal, i))
            return &proposal->instructions[i].program;
    return nullptr;
}

bool origin_verify_fingerprint(struct call *call, const struct proposal *proposal)
{
    const char *fingerprint = json_get_string(proposal->origin, "fingerprint");
    const struct pubkey *program = get_origin_program(proposal);
    if (!fingerprint)
        return true;
    for (const struct source *source = sources; source < sources + SOURCE_COUNT; source++)
        if (program &&
            span_equals_string(span_from_string(origin_get_title(proposal->origin)), source->title))
            return source->check_fingerprint(call, pubkey_to_string(call->arena, program),
                                             fingerprint);
    return call_fail(call, ERROR_INVALID,
                     "This version of solua cannot verify the proposal's origin");
}

/* Returns {name, message?} for the custom error `code` of `program`, or nullptr. */
static const cJSON *find_error_entry(struct call *call, const struct proposal *proposal,
                                     const struct pubkey *program, uint32_t code)
{
    const struct pubkey *origin_program = get_origin_program(proposal);
    if (origin_program && pubkey_equal(origin_program, program)) {
        const cJSON *entry =
            json_get(json_get(proposal->origin, "errors"), arena_format(call->arena, "%u", code));
        if (entry || (entry = transaction_find_anchor_error(call->arena, code)))
            return entry;
    }
    struct idl_annotator annotator = {.call = call};
    const cJSON *found =
        program_get_name(program) ? nullptr : annotator_decode_error(&annotator, program, code);
    annotator_close(&annotator);
    return found;
}

struct described_error origin_describe_error(struct call *call, const struct proposal *proposal,
                                             const struct transaction *transaction,
                                             const cJSON *err, const cJSON *logs)
{
    struct arena *arena = call->arena;
    struct transaction_error error = transaction_error_read(arena, err, logs, transaction);
    /* Without complete logs, the code may belong to a program that `error.program` invoked. */
    bool has_complete_logs = cJSON_IsArray(logs) && !transaction_log_is_truncated(logs);
    const cJSON *entry = has_complete_logs && error.has_program && error.has_code
                             ? find_error_entry(call, proposal, &error.program, error.code)
                             : nullptr;
    const char *name = sanitize_identifier(arena, json_get_string(entry, "name"));
    if (name)
        error.message = arena_format(arena, "%s; its publisher calls this %s", error.message, name);
    return (struct described_error){
        error.message, name,
        sanitize_text(arena, json_get_string(entry, "message"), SANITIZED_TEXT_BYTES)};
}

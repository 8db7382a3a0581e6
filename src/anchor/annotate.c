#include "anchor/anchor.h"
#include "base/encoding.h"
#include "idl/annotator.h"
#include "solana/rpc/token_metadata.h"
#include "json/write.h"

/* Reads only the number of accounts, because their keys may be in an unresolved lookup table. */
static bool read_instruction(struct instruction *out, struct arena *arena, const cJSON *node)
{
    struct span data = span_from_string(json_get_string(node, "data"));
    *out = (struct instruction){.account_count =
                                    (size_t)cJSON_GetArraySize(json_get(node, "accounts"))};
    return data.data && pubkey_from_json(&out->program, json_get(node, "programId")) &&
           base64_decode(&out->data, arena, data);
}

static void add_programs(struct idl_annotator *annotator, const cJSON *instructions)
{
    struct pubkey program;
    JSON_FOR_EACH (node, instructions)
        if (pubkey_from_json(&program, json_get(node, "programId")))
            annotator_add_program(annotator, &program);
}

static cJSON *decode_instructions(struct idl_annotator *annotator, const cJSON *instructions)
{
    struct arena *arena = annotator->call->arena;
    cJSON *names = json_new_array(arena);
    struct instruction instruction;
    JSON_FOR_EACH (node, instructions) {
        cJSON *decoded = read_instruction(&instruction, arena, node)
                             ? annotator_decode_instruction(annotator, &instruction)
                             : nullptr;
        json_push(names, decoded ? decoded : json_new_boolean(arena, false));
    }
    return names;
}

static cJSON *decode_inner_events(struct idl_annotator *annotator, const cJSON *inner)
{
    struct arena *arena = annotator->call->arena;
    cJSON *events = json_new_array(arena);
    struct instruction instruction;
    JSON_FOR_EACH (node, inner) {
        cJSON *event = read_instruction(&instruction, arena, node)
                           ? annotator_decode_inner_event(annotator, &instruction)
                           : nullptr;
        if (event)
            json_push(events, event);
    }
    return events;
}

static cJSON *decode_error(struct idl_annotator *annotator, const cJSON *error)
{
    struct pubkey program;
    uint64_t code;
    return pubkey_from_json(&program, json_get(error, "programId")) &&
                   json_to_unsigned(&code, json_get(error, "code")) && code <= UINT32_MAX
               ? annotator_decode_error(annotator, &program, (uint32_t)code)
               : nullptr;
}

/* Adds the identity of each of the `mints`. Their accounts are fetched with the queued IDLs. */
static void add_tokens(cJSON *names, struct idl_annotator *annotator, const cJSON *mints)
{
    struct call *call = annotator->call;
    cJSON *tokens = json_add(names, "tokens", json_new_object(call->arena));
    struct pubkey *addresses = nullptr, address;
    size_t count = 0;
    JSON_FOR_EACH (mint, mints)
        if (pubkey_from_json(&address, mint) && !json_get(tokens, mint->valuestring)) {
            json_add(tokens, mint->valuestring, json_new_object(call->arena));
            ARENA_PUSH(call->arena, addresses, count) = address;
        }
    if (!count)
        return;
    struct account *account = token_metadata_list_accounts(call->arena, addresses, count);
    bool is_complete = annotator_load(annotator, account, 2 * count);
    struct call_error saved_error = call->error;
    JSON_FOR_EACH (token, tokens) {
        struct token_identity identity;
        if (token_metadata_read(&identity, call, account, account + count))
            json_assign(token, token_identity_to_json(call->arena, &identity));
        else
            is_complete = false;
        account++;
    }
    call->error = saved_error;
    json_add_boolean(call->arena, names, "areTokensComplete", is_complete);
}

bool anchor_annotate(struct buffer *out, struct call *call, const cJSON *request)
{
    struct idl_annotator annotator = {.call = call};
    cJSON *names = json_new_object(call->arena);
    add_programs(&annotator, json_get(request, "instructions"));
    add_tokens(names, &annotator, json_get(request, "mints"));
    json_add(names, "instructions",
             decode_instructions(&annotator, json_get(request, "instructions")));
    json_add(names, "events", annotator_decode_events(&annotator, json_get(request, "logs")));
    json_add(names, "innerEvents", decode_inner_events(&annotator, json_get(request, "inner")));
    cJSON *error = decode_error(&annotator, json_get(request, "error"));
    annotator_close(&annotator);
    if (error)
        json_add(names, "error", error);
    json_write(out, names);
    return true;
}

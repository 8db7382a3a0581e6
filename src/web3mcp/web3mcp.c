#include "web3mcp/web3mcp.h"
#include "idl/borsh.h"
#include "idl/notes.h"
#include "solana/byte_reader.h"
#include "web3mcp/resolve.h"
#include "json/write.h"

/* Returns `is_loaded`, but fails the call if the program no longer matches `fingerprint`. */
static bool check_fingerprint(struct span fingerprint, const struct discovery *discovery,
                              struct call *call, bool is_loaded, const char *consequence)
{
    if (!fingerprint.data || (!is_loaded && call->error.kind != ERROR_INVALID))
        return is_loaded;
    if (is_loaded && span_equals_string(fingerprint, discovery->fingerprint))
        return true;
    return call_fail(call, ERROR_INVALID,
                     "The Web3MCP config or the code of the program %s has changed %s%s%s",
                     discovery->program_id, consequence, is_loaded ? "" : ". ",
                     is_loaded ? "" : call->error.message);
}

static bool confirm_discovery(struct discovery *discovery, struct call *call,
                              const struct web3mcp_request *request,
                              struct batched_account_read *account_read)
{
    return check_fingerprint(
        request->fingerprint, discovery, call, discovery_confirm(discovery, call, account_read),
        "since it was discovered; a registered program's tools stay stopped until an "
        "operator registers it again");
}

bool web3mcp_check_fingerprint(struct call *call, const char *program_id, const char *fingerprint)
{
    struct discovery discovery;
    bool ok = discovery_begin(&discovery, call, span_from_string(program_id)) &&
              check_fingerprint(span_from_string(fingerprint), &discovery, call,
                                discovery_reload(&discovery, call),
                                "since this was prepared; prepare it again");
    discovery_end(&discovery);
    return ok;
}

static bool decode_account(struct buffer *out, struct call *call, const struct discovery *discovery,
                           const struct config_layout *layout, const struct account *account)
{
    const char *address = pubkey_to_string(call->arena, &account->address);
    struct byte_reader reader = {.remaining = account->data};
    if (!pubkey_equal(&account->owner, &discovery->program))
        return call_fail(call, ERROR_INVALID, "The owner of %s is %s, not the program %s", address,
                         pubkey_to_string(call->arena, &account->owner), discovery->program_id);
    struct span discriminator = byte_reader_read(&reader, DISCRIMINATOR_BYTES);
    if (discriminator.data && !span_equal(discriminator, layout->discriminator))
        return call_fail(call, ERROR_INVALID,
                         "%s is of another type than %s: its discriminator differs", address,
                         layout->name);
    if (reader.truncated || reader.remaining.len < layout->type.size)
        return call_fail(call, ERROR_INVALID, "%s is too short for %s: it has %zu bytes of %zu",
                         address, layout->name, account->data.len,
                         DISCRIMINATOR_BYTES + layout->type.size);
    if (!borsh_decode(out, call, &layout->type, &reader.remaining, "data"))
        return false;
    /* `account->data` is only a slice. */
    size_t decoded_bytes = account->data.len - reader.remaining.len;
    notes_write_size_mismatch(
        out, account->size > decoded_bytes ? account->size - decoded_bytes : 0, false);
    return true;
}

static struct batched_account_read create_account_read(const struct resolved_call *resolved_call)
{
    return (struct batched_account_read){.account.address = resolved_call->accounts->key,
                                         .length = DISCRIMINATOR_BYTES +
                                                   resolved_call->tool->layout->type.size};
}

/* With a cached config, fetches the account in the request that confirms the config. */
static bool fetch_account(struct batched_account_read *account_read,
                          struct resolved_call *resolved_call, struct discovery *discovery,
                          struct call *call, const struct web3mcp_request *request)
{
    bool has_cached_address =
        discovery->config && resolved_call_create(resolved_call, call, discovery, request, true);
    *account_read =
        has_cached_address ? create_account_read(resolved_call) : (struct batched_account_read){};
    call->error = (struct call_error){};
    if (!confirm_discovery(discovery, call, request, has_cached_address ? account_read : nullptr))
        return false;
    if (account_read->was_fetched)
        return true;
    if (!resolved_call_create(resolved_call, call, discovery, request, true))
        return false;
    *account_read = create_account_read(resolved_call);
    return accounts_fetch(
        &account_read->account, call, &resolved_call->accounts->key, 1,
        &(struct account_options){.sliced = true, .length = account_read->length});
}

static bool read_account(struct span *json, struct discovery *discovery, struct call *call,
                         const struct web3mcp_request *request)
{
    struct batched_account_read account_read;
    struct resolved_call resolved_call;
    struct buffer out = {.arena = call->arena};
    if (!fetch_account(&account_read, &resolved_call, discovery, call, request))
        return false;
    buffer_append_format(&out, "{\"exists\":%s", account_read.account.exists ? "true" : "false");
    json_write_string_member(&out, "address",
                             pubkey_to_string(call->arena, &account_read.account.address));
    json_write_string_member(&out, "account", resolved_call.tool->layout->name);
    json_write_name(&out, "data");
    if (!account_read.account.exists)
        buffer_append_string(&out, "null");
    else if (!decode_account(&out, call, discovery, resolved_call.tool->layout,
                             &account_read.account))
        return false;
    buffer_append_byte(&out, '}');
    *json = buffer_to_span(&out);
    return true;
}

bool web3mcp_read(struct span *json, struct call *call, const struct web3mcp_request *request)
{
    struct discovery discovery;
    bool ok = discovery_begin(&discovery, call, request->program_id) &&
              read_account(json, &discovery, call, request);
    discovery_end(&discovery);
    return ok;
}

static const cJSON *build_claims(struct arena *arena, const struct config *config,
                                 const struct config_tool *tool)
{
    const struct string_pair parts[] = {
        {"Program", config->program_name},
        {"Tool", tool->name},
        {"Title", json_get_string(tool->metadata, "title")},
        {"Description", json_get_string(tool->metadata, "description")},
        {"Effects", json_get_string(json_get(tool->metadata, "effects"), "summary")},
    };
    cJSON *claims = json_new_object(arena);
    for (size_t i = 0; i < COUNT(parts); i++)
        json_add_string(arena, claims, parts[i].name, parts[i].value);
    return claims;
}

static struct proposal_origin build_origin(struct arena *arena, const struct discovery *discovery,
                                           const struct resolved_call *resolved_call)
{
    const struct config_tool *tool = resolved_call->tool;
    const char **names = ARENA_NEW(arena, const char *, tool->account_count);
    cJSON *arguments = json_new_object(arena);
    for (size_t i = 0; i < tool->account_count; i++)
        names[i] = tool->accounts[i].name;
    for (size_t i = 0; i < tool->layout->type.count; i++)
        json_add(arguments, tool->layout->type.fields[i].name,
                 json_copy(arena, resolved_call->values[tool->arguments[i]]));
    return (struct proposal_origin){
        .source = SOURCE_WEB3MCP,
        .name = tool->layout->name,
        .arguments = arguments,
        .account_names = names,
        .account_name_count = tool->account_count,
        .errors = discovery->config->errors,
        .claims = build_claims(arena, discovery->config, tool),
        .fingerprint = discovery->fingerprint,
    };
}

static bool build_draft(struct proposal_draft *out, struct call *call,
                        const struct discovery *discovery,
                        const struct resolved_call *resolved_call)
{
    const struct config_layout *layout = resolved_call->tool->layout;
    struct proposal_origin origin = build_origin(call->arena, discovery, resolved_call);
    struct buffer data = {.arena = call->arena};
    buffer_append(&data, layout->discriminator);
    if (!borsh_encode(&data, call, &layout->type, origin.arguments, "args"))
        return false;
    struct instruction instruction = {discovery->program, resolved_call->accounts,
                                      resolved_call->tool->account_count, buffer_to_span(&data)};
    *out = proposal_draft_create(call->arena, &instruction, &origin);
    out->signer = pubkey_to_string(call->arena, &resolved_call->signer);
    return true;
}

bool web3mcp_build_draft(struct proposal_draft *out, struct call *call,
                         const struct web3mcp_request *request)
{
    struct discovery discovery;
    struct resolved_call resolved_call;
    bool ok = discovery_begin(&discovery, call, request->program_id) &&
              confirm_discovery(&discovery, call, request, nullptr) &&
              resolved_call_create(&resolved_call, call, &discovery, request, false) &&
              build_draft(out, call, &discovery, &resolved_call);
    discovery_end(&discovery);
    return ok;
}

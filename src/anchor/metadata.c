/* Exports a compiled IDL as JSON, with its text sanitized, for bindings/lua/anchor.lua. */
#include "anchor/anchor.h"
#include "anchor/request.h"
#include "idl/export.h"
#include "idl/sanitize.h"
#include "json/write.h"

enum { MAX_NAME_BYTES = 100, MAX_TEXT_BYTES = 600 };

static cJSON *entry_to_json(struct arena *arena, const struct idl_entry *entry)
{
    cJSON *out = json_new_object(arena);
    json_add_string(arena, out, "name", entry->name);
    json_add_boolean(arena, out, "discriminatorAssumed", entry->is_discriminator_assumed);
    json_add_string(arena, out, "error", entry->type->error_message);
    if (entry->type->error_message)
        json_add_string(arena, out, "sanitizedName",
                        sanitize_text(arena, entry->name, MAX_NAME_BYTES));
    return out;
}

static void add_entries(struct arena *arena, cJSON *out, const char *member,
                        const struct idl_entries *entries)
{
    cJSON *list = json_add(out, member, json_new_array(arena));
    for (size_t i = 0; i < entries->count; i++)
        json_push(list, entry_to_json(arena, &entries->list[i]));
}

static bool add_requested_entry(cJSON *out, struct call *call, const cJSON *request,
                                const struct idl *idl)
{
    struct arena *arena = call->arena;
    bool is_instruction = json_get(request, "instruction");
    const char *member = is_instruction ? "instruction" : "account";
    if (is_instruction && json_get(request, "account"))
        return call_fail(call, ERROR_INVALID, "Pass instruction or account, not both");
    const struct idl_entry *entry = anchor_get_entry(
        call, request, member, is_instruction ? &idl->instructions : &idl->accounts);
    if (!entry)
        return false;
    if (entry->type->error_message)
        return call_fail(call, ERROR_INVALID, "The %s %s cannot be used: %s", member,
                         sanitize_name(arena, entry->name), entry->type->error_message);
    cJSON *details = json_add(out, "entry", entry_to_json(arena, entry));
    json_add_string(arena, details, "docs", sanitize_text(arena, entry->docs, MAX_TEXT_BYTES));
    json_add(details, "type", idl_export_type(arena, entry->type));
    if (is_instruction)
        json_add(details, "accounts", idl_export_accounts(arena, entry));
    return true;
}

static bool write_metadata(struct buffer *out, struct call *call, const cJSON *request,
                           const struct idl_lookup *lookup)
{
    struct arena *arena = call->arena;
    const struct idl *idl = lookup->idl;
    cJSON *metadata = json_new_object(arena);
    json_add(metadata, "programId", pubkey_to_json(arena, &lookup->program));
    json_add_string(arena, metadata, "source", lookup->source);
    json_add_string(arena, metadata, "fingerprint", lookup->fingerprint);
    json_add_string(arena, metadata, "name", sanitize_text(arena, idl->name, MAX_TEXT_BYTES));
    json_add_string(arena, metadata, "version", sanitize_text(arena, idl->version, MAX_TEXT_BYTES));
    json_add_string(arena, metadata, "docs", sanitize_text(arena, idl->docs, MAX_TEXT_BYTES));
    if (!json_get(request, "instruction") && !json_get(request, "account")) {
        add_entries(arena, metadata, "instructions", &idl->instructions);
        add_entries(arena, metadata, "accounts", &idl->accounts);
        add_entries(arena, metadata, "events", &idl->events);
    } else if (!add_requested_entry(metadata, call, request, idl)) {
        return false;
    }
    json_write(out, metadata);
    return true;
}

bool anchor_get_metadata(struct buffer *out, struct call *call, const cJSON *request)
{
    return anchor_run_with_idl(out, call, request, write_metadata);
}

#include "anchor/request.h"
#include "base/string.h"
#include "idl/sanitize.h"

bool anchor_get_pubkey_member(struct pubkey *out, struct call *call, const cJSON *request,
                              const char *member)
{
    if (!json_get(request, member))
        return call_fail(call, ERROR_INVALID, "%s is required", member);
    return pubkey_parse_argument(out, call, member,
                                 span_from_string(json_get_string(request, member)));
}

bool anchor_load_idl(struct idl_lookup *out, struct call *call, const cJSON *request)
{
    struct pubkey program;
    if (!anchor_get_pubkey_member(&program, call, request, "programId") ||
        !idl_find(out, call, &program))
        return false;
    if (idl_check_fingerprint(out, call, json_get_string(request, "fingerprint")))
        return true;
    idl_release(out);
    return false;
}

bool anchor_run_with_idl(struct buffer *out, struct call *call, const cJSON *request,
                         idl_action *action)
{
    struct idl_lookup lookup;
    if (!anchor_load_idl(&lookup, call, request))
        return false;
    bool ok = action(out, call, request, &lookup);
    idl_release(&lookup);
    return ok;
}

const struct idl_entry *anchor_get_entry(struct call *call, const cJSON *request,
                                         const char *member, const struct idl_entries *entries)
{
    const char *name = json_get_string(request, member);
    const struct idl_entry *entry = name ? idl_find_entry_by_name(entries, name) : nullptr;
    if (entry && entry->type->kind != IDL_INVALID)
        return entry;
    if (!name)
        call_fail(call, ERROR_INVALID, "%s is required", member);
    else if (entry)
        call_fail(call, ERROR_INVALID, "The %s %s cannot be used: %s", member,
                  sanitize_name(call->arena, name), entry->type->error_message);
    else
        call_fail(
            call, ERROR_INVALID, "The IDL has no %s \"%s\"%s", member,
            sanitize_name(call->arena, name),
            idl_suggest_entry(call->arena, entries, name, "; describe the program to list them"));
    return nullptr;
}

#include "anchor/anchor.h"
#include "anchor/request.h"
#include "base/encoding.h"
#include "idl/borsh.h"
#include "idl/notes.h"
#include "idl/sanitize.h"
#include "solana/rpc/account.h"
#include "json/write.h"

/* Decodes `data` as the type that its discriminator selects, which must match `request.account` if
 * set. */
static bool write_decoded_account(struct buffer *out, struct call *call, const cJSON *request,
                                  const struct idl *idl, struct span data)
{
    const char *expected = json_get_string(request, "account");
    const struct idl_entry *entry = idl_find_account(idl, data, expected);
    if (!entry)
        return call_fail(
            call, ERROR_INVALID,
            "The account starts with no discriminator that its program's IDL lists. A type "
            "that has none must match its size of %zu bytes, and may need to be named in account",
            data.len);
    if (expected && strcmp(expected, entry->name) != 0)
        return call_fail(call, ERROR_INVALID, "The account is of type %s, not %s",
                         sanitize_name(call->arena, entry->name),
                         sanitize_name(call->arena, expected));
    json_write_string_member(out, "account", entry->name);
    json_write_name(out, "data");
    data = span_skip(data, idl_get_value_offset(entry));
    bool is_partial;
    if (!borsh_decode_partial(out, &is_partial, call, entry->type, &data,
                              sanitize_name(call->arena, entry->name)))
        return false;
    notes_write_size_mismatch(out, data.len, is_partial);
    return true;
}

static bool check_owner(struct call *call, const cJSON *request, const struct account *account)
{
    struct pubkey expected = account->owner;
    if (json_get(request, "programId") &&
        !anchor_get_pubkey_member(&expected, call, request, "programId"))
        return false;
    if (account->executable)
        return call_fail(call, ERROR_INVALID, "%s is a program, not one of a program's accounts",
                         pubkey_to_string(call->arena, &account->address));
    return pubkey_equal(&expected, &account->owner) ||
           call_fail(call, ERROR_INVALID, "The account belongs to %s, not to %s",
                     pubkey_to_string(call->arena, &account->owner),
                     pubkey_to_string(call->arena, &expected));
}

static bool write_existing_account(struct buffer *out, struct call *call, const cJSON *request,
                                   const struct account *account)
{
    struct idl_lookup lookup;
    if (!check_owner(call, request, account) || !idl_find(&lookup, call, &account->owner))
        return false;
    json_write_string_member(out, "programId", pubkey_to_string(call->arena, &account->owner));
    bool is_written = write_decoded_account(out, call, request, lookup.idl, account->data);
    idl_release(&lookup);
    return is_written;
}

static bool write_missing_account(struct buffer *out, struct call *call)
{
    struct cluster cluster;
    if (!rpc_get_cluster(&cluster, call))
        return false;
    buffer_append_string(out, ",\"programId\":null,\"account\":null,\"data\":null");
    json_write_string_member(out, "cluster", cluster.name);
    return true;
}

bool anchor_read(struct buffer *out, struct call *call, const cJSON *request)
{
    struct pubkey address;
    struct account account;
    if (!anchor_get_pubkey_member(&address, call, request, "address") ||
        !accounts_fetch(&account, call, &address, 1, nullptr))
        return false;
    buffer_append_string(out, account.exists ? "{\"exists\":true" : "{\"exists\":false");
    json_write_string_member(out, "address", pubkey_to_string(call->arena, &address));
    if (!(account.exists ? write_existing_account(out, call, request, &account)
                         : write_missing_account(out, call)))
        return false;
    buffer_append_byte(out, '}');
    return true;
}

static bool decode_account_data(struct buffer *out, struct call *call, const cJSON *request,
                                const struct idl_lookup *lookup)
{
    struct span text = span_from_string(json_get_string(request, "data")), data;
    if (!text.data || !base64_decode(&data, call->arena, text))
        return call_fail(call, ERROR_INVALID, "data must be base64");
    buffer_append_byte(out, '{');
    if (!write_decoded_account(out, call, request, lookup->idl, data))
        return false;
    buffer_append_byte(out, '}');
    return true;
}

bool anchor_decode(struct buffer *out, struct call *call, const cJSON *request)
{
    return anchor_run_with_idl(out, call, request, decode_account_data);
}

#include "idl/field_seed.h"
#include "base/string.h"
#include "idl/loader.h"
#include "idl/required_accounts.h"
#include "idl/sanitize.h"
#include "solana/programs.h"
#include "solana/token.h"

enum { MAX_PATH_BYTES = 100 };

static const struct idl_type key_type = {IDL_PUBKEY, .is_fixed = true, .size = PUBKEY_BYTES};
static const struct idl_type amount_type = {IDL_UNSIGNED, .is_fixed = true, .size = 8};
static struct idl_field token_fields[] = {
    {"mint", .type = &key_type}, {"owner", .type = &key_type}, {"amount", .type = &amount_type}};
static const struct idl_type token_type = {IDL_STRUCT, .fields = token_fields,
                                           .count = COUNT(token_fields)};

bool field_get_seed(struct span *out, struct call *call, const struct idl_type *type,
                    struct span data, const char *path, const char *root)
{
    struct borsh_part part;
    if (!borsh_locate(&part, call, type, data, path, root))
        return false;
    if (!required_accounts_can_be_seed(part.type))
        return call_fail(call, ERROR_INVALID, "the IDL does not specify how %s.%s becomes a seed",
                         root, sanitize_text(call->arena, path, MAX_PATH_BYTES));
    *out = span_skip(part.bytes, part.type->is_fixed ? 0 : BORSH_LENGTH_BYTES);
    return true;
}

bool field_read_seed(struct span *out, struct call *call, const struct idl *idl,
                     const struct pubkey *program, const struct account *account, const char *path,
                     const char *name)
{
    struct token_account token;
    if (!account->exists)
        return call_fail(call, ERROR_INVALID, "%s, at %s, does not exist", name,
                         pubkey_to_string(call->arena, &account->address));
    if (program_is_token(&account->owner) &&
        token_decode_account(&token, &account->owner, account->data))
        return field_get_seed(out, call, &token_type, account->data, path, name);

    struct idl_lookup owner = {.program = account->owner};
    if (!pubkey_equal(&account->owner, program))
        idl_find_each(&owner, 1, call);
    if (owner.error.kind != ERROR_NONE) {
        call->error = owner.error;
        return false;
    }
    const struct idl_entry *entry =
        idl_find_account(owner.idl ? owner.idl : idl, account->data, nullptr);
    bool is_read =
        entry ? field_get_seed(out, call, entry->type,
                               span_skip(account->data, idl_get_value_offset(entry)), path, name)
              : call_fail(call, ERROR_INVALID, "%s, at %s, is of no known type", name,
                          pubkey_to_string(call->arena, &account->address));
    idl_release(&owner);
    return is_read;
}

#include "idl/borsh.h"
#include "idl/native.h"
#include "idl/native_idl.h"
#include "idl/sanitize.h"
#include "solana/programs.h"

/* Removes the member `name` from `values`. Returns it, or nullptr if it is absent or null. */
static const cJSON *extract_member(cJSON *values, const char *name)
{
    cJSON *member = json_get(values, name);
    if (member)
        json_remove(values, member);
    return cJSON_IsNull(member) ? nullptr : member;
}

static bool append_account(struct instruction *out, struct call *call, struct account_meta meta,
                           const char *name, const cJSON *address)
{
    if (address && !pubkey_parse_argument(&meta.key, call, name,
                                          span_from_string(cJSON_GetStringValue(address))))
        return false;
    ARENA_PUSH(call->arena, out->accounts, out->account_count) = meta;
    return true;
}

/* Appends the accounts of `entry` to `out`, and removes them from `values`. */
static bool append_accounts(struct instruction *out, struct call *call,
                            const struct idl_entry *entry, cJSON *values)
{
    bool follows_optional = false;
    for (size_t i = 0; i < entry->account_count; i++) {
        const struct idl_instruction_account *spec = &entry->accounts[i];
        const cJSON *value = extract_member(values, spec->name);
        value = spec->is_optional && cJSON_IsFalse(value) ? nullptr : value;
        struct account_meta meta = {.is_signer = spec->is_signer, .is_writable = spec->is_writable};
        bool has_default =
            spec->address && (value ? cJSON_IsTrue(value) : !spec->is_optional || follows_optional);
        follows_optional = spec->is_optional && (value || has_default);
        if (has_default)
            meta.key = *spec->address;
        else if (!value && spec->is_optional)
            continue;
        else if (!value)
            return call_fail(call, ERROR_INVALID, "%s.%s is required", entry->name, spec->name);
        if (!append_account(out, call, meta,
                            arena_format(call->arena, "%s.%s", entry->name, spec->name),
                            has_default ? nullptr : value))
            return false;
    }
    return true;
}

/* A token multisig is the last account. Its `signers` follow it, and sign in its place. */
static bool append_multisig_signers(struct instruction *out, struct call *call,
                                    const cJSON *signers)
{
    if (!signers)
        return true;
    struct account_meta *authority =
        out->account_count ? &out->accounts[out->account_count - 1] : nullptr;
    if (!program_is_token(&out->program) || !authority || !authority->is_signer ||
        !cJSON_IsArray(signers) || !signers->child)
        return call_fail(call, ERROR_INVALID,
                         "multisigSigners must be a non-empty array of addresses, for a token "
                         "instruction that has an authority");
    authority->is_signer = false;
    JSON_FOR_EACH (signer, signers)
        if (!append_account(out, call, (struct account_meta){.is_signer = true}, "multisigSigners",
                            signer))
            return false;
    return true;
}

bool native_build_instruction(struct instruction *out, struct call *call,
                              const struct pubkey *program, const char *name, const cJSON *values)
{
    struct arena *arena = call->arena;
    if (!program_get_name(program))
        return call_fail(call, ERROR_INVALID, "%s is not a native program; use anchor.instruction",
                         pubkey_to_string(arena, program));
    const struct idl *idl = native_get_idl(program);
    if (!idl)
        return call_fail_busy(call);
    const struct idl_entry *entry = idl_find_entry_by_name(&idl->instructions, name);
    if (!entry)
        return call_fail(call, ERROR_INVALID, "The %s program has no instruction \"%s\"%s",
                         program_get_name(program), sanitize_name(arena, name),
                         idl_suggest_entry(arena, &idl->instructions, name, ""));
    if (!cJSON_IsObject(values))
        return call_fail(call, ERROR_INVALID, "The values of %s must be an object", name);

    cJSON *args = json_copy_members(arena, values);
    struct buffer data = {.arena = arena};
    *out = (struct instruction){.program = *program};
    buffer_append(&data, entry->discriminator);
    if (!append_accounts(out, call, entry, args) ||
        !append_multisig_signers(out, call, extract_member(args, "multisigSigners")) ||
        !instruction_append_remaining_accounts(out, call,
                                               extract_member(args, "remainingAccounts")) ||
        !borsh_encode(&data, call, entry->type, args, name))
        return false;
    out->data = buffer_to_span(&data);
    return true;
}

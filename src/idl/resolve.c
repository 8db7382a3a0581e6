#include "idl/resolve.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "idl/borsh.h"
#include "idl/field_seed.h"
#include "idl/required_accounts.h"
#include "idl/sanitize.h"
#include "idl/signer.h"
#include "solana/address.h"

struct account_state {
    bool is_requested, is_fetched;
    struct account account;
    const char *derivation_error; /* nullptr unless derivation failed */
};

struct resolver {
    struct call *call;
    const struct idl *idl;
    const struct idl_entry *entry;
    const struct idl_request *request;
    struct span args;
    struct account_meta *metas;
    struct account_state *states;
    bool known[IDL_MAX_ACCOUNTS], omitted[IDL_MAX_ACCOUNTS];
};

static void set_address(struct resolver *resolver, size_t index, const struct pubkey *key)
{
    resolver->metas[index].key = *key;
    resolver->known[index] = true;
}

static bool read_accounts(struct resolver *resolver, const cJSON *object, const char *group);

static bool read_account_member(struct resolver *resolver, const cJSON *member, const char *name)
{
    struct call *call = resolver->call;
    const char *group_prefix = arena_format(call->arena, "%s.", name);
    const char *path = arena_format(call->arena, "accounts.%s", sanitize_name(call->arena, name));
    struct suggestion suggestion = {.query = name};
    for (size_t i = 0; i < resolver->entry->account_count; i++) {
        const struct idl_instruction_account *account_spec = &resolver->entry->accounts[i];
        if (account_spec->group_len &&
            span_starts_with(span_from_string(account_spec->name), group_prefix))
            return cJSON_IsObject(member)
                       ? read_accounts(resolver, member, group_prefix)
                       : call_fail(call, ERROR_INVALID, "%s is a group, so it must be an object",
                                   path);
        if (strcmp(account_spec->name, name) != 0)
            continue;
        if (resolver->known[i] || resolver->omitted[i])
            return call_fail(call, ERROR_INVALID, "%s is given twice", path);
        if (cJSON_IsNull(member)) {
            resolver->omitted[i] = account_spec->is_optional;
            return true;
        }
        resolver->known[i] = true;
        return pubkey_from_json(&resolver->metas[i].key, member) ||
               call_fail(call, ERROR_INVALID, "%s must be an address: 32 bytes in base58", path);
    }
    for (size_t i = 0; i < resolver->entry->account_count; i++)
        suggestion_add_candidate(&suggestion, resolver->entry->accounts[i].name);
    return call_fail(call, ERROR_INVALID, "%s is not an account of this instruction%s", path,
                     suggestion.best_match
                         ? arena_format(call->arena, "; did you mean %s?",
                                        sanitize_name(call->arena, suggestion.best_match))
                         : "");
}

static bool read_accounts(struct resolver *resolver, const cJSON *object, const char *group)
{
    JSON_FOR_EACH (member, object)
        if (!read_account_member(
                resolver, member,
                arena_format(resolver->call->arena, "%s%s", group, member->string)))
            return false;
    return true;
}

static bool is_unresolved(const struct resolver *resolver, size_t index)
{
    return !resolver->known[index] && !resolver->omitted[index];
}

static void apply_defaults(struct resolver *resolver)
{
    for (size_t i = 0; i < resolver->entry->account_count; i++) {
        const struct idl_instruction_account *account_spec = &resolver->entry->accounts[i];
        const struct pubkey *key = account_spec->address      ? account_spec->address
                                   : account_spec->is_program ? resolver->request->program
                                   : signer_is_wallet(resolver->entry, account_spec)
                                       ? resolver->request->signer
                                       : nullptr;
        if (key && is_unresolved(resolver, i))
            set_address(resolver, i, key);
    }
}

/* Returns false without setting an error if `seed` depends on an unresolved or unfetched account.
 */
static bool read_seed(struct span *out, struct resolver *resolver, struct call *call,
                      const struct idl_seed *seed)
{
    if (seed->kind == SEED_ARGUMENT)
        return field_get_seed(out, call, resolver->entry->type, resolver->args, seed->path, "args");
    if (seed->kind != SEED_ACCOUNT) {
        *out = seed->bytes;
        return seed->kind == SEED_CONSTANT;
    }
    size_t index = (size_t)(seed->account - resolver->entry->accounts);
    struct account_state *source = &resolver->states[index];
    *out = pubkey_to_span(&resolver->metas[index].key);
    if (!resolver->known[index] || !seed->path)
        return resolver->known[index];
    source->is_requested = true;
    return source->is_fetched &&
           field_read_seed(out, call, resolver->idl, resolver->request->program, &source->account,
                           seed->path, sanitize_name(call->arena, seed->account->name));
}

static bool read_key(struct pubkey *out, struct resolver *resolver, struct call *call,
                     const struct idl_seed *seed)
{
    struct span bytes;
    if (!read_seed(&bytes, resolver, call, seed))
        return false;
    if (bytes.len != PUBKEY_BYTES)
        return call_fail(call, ERROR_INVALID,
                         "the IDL references %zu bytes where a 32-byte address is expected",
                         bytes.len);
    *out = *pubkey_from_bytes(bytes.data);
    return true;
}

/* An RPC failure must abort resolution, rather than require the account or try another derivation.
 */
static bool has_fatal_error(const struct call *call)
{
    return call->error.kind != ERROR_NONE && call->error.kind != ERROR_INVALID;
}

static bool derive_pda(struct pubkey *out, struct resolver *resolver, struct call *call,
                       const struct idl_instruction_account *account_spec)
{
    struct span seeds[PDA_MAX_SEEDS];
    struct pubkey program = *resolver->request->program;
    bool is_ready =
        !account_spec->program || read_key(&program, resolver, call, account_spec->program);
    for (size_t i = 0; i < account_spec->seed_count && !has_fatal_error(call); i++)
        is_ready &= read_seed(&seeds[i], resolver, call, &account_spec->seeds[i]);
    return is_ready && (address_find_pda(out, nullptr, &program, seeds, account_spec->seed_count) ||
                        call_fail(call, ERROR_INVALID, "one of its seeds is over 32 bytes"));
}

static bool is_fetch_pending(const struct resolver *resolver, const struct idl_seed *seed)
{
    const struct account_state *source =
        seed->account ? &resolver->states[seed->account - resolver->entry->accounts] : nullptr;
    return source && source->is_requested && !source->is_fetched;
}

static bool derive_address(struct resolver *resolver, size_t index)
{
    const struct idl_instruction_account *account_spec = &resolver->entry->accounts[index];
    struct call *call = resolver->call;
    struct pubkey key;
    if (!is_unresolved(resolver, index) ||
        !required_accounts_can_derive(call->arena, resolver->entry, account_spec, resolver->known))
        return false;
    /* Prefer an address that the program has stored to one derived from the IDL's seeds. */
    bool is_found = false;
    for (size_t i = 0; !is_found && i < account_spec->relation_count; i++) {
        const struct idl_seed *relation = &account_spec->relations[i];
        is_found = read_key(&key, resolver, call, relation);
        if (has_fatal_error(call))
            return false;
        if (is_fetch_pending(resolver, relation)) {
            call->error = (struct call_error){};
            return false;
        }
    }
    is_found = is_found || (account_spec->is_pda && derive_pda(&key, resolver, call, account_spec));
    if (has_fatal_error(call))
        return false;
    resolver->states[index].derivation_error = call->error.message;
    call->error = (struct call_error){};
    if (is_found)
        set_address(resolver, index, &key);
    return is_found;
}

/* Fetches in one request the accounts that pending derivations need, and sets `count` to their
 * number. */
static bool fetch_requested(size_t *count, struct resolver *resolver)
{
    struct pubkey addresses[IDL_MAX_ACCOUNTS];
    struct account_state *states[IDL_MAX_ACCOUNTS];
    *count = 0;
    for (size_t i = 0; i < resolver->entry->account_count; i++)
        if (resolver->states[i].is_requested && !resolver->states[i].is_fetched) {
            states[*count] = &resolver->states[i];
            addresses[(*count)++] = resolver->metas[i].key;
        }
    struct account *accounts = ARENA_NEW(resolver->call->arena, struct account, *count);
    if (*count && !accounts_fetch(accounts, resolver->call, addresses, *count, nullptr))
        return false;
    for (size_t i = 0; i < *count; i++) {
        states[i]->account = accounts[i];
        states[i]->is_fetched = true;
    }
    return true;
}

static bool derive_all(struct resolver *resolver)
{
    for (size_t progress_count = 1; progress_count;) {
        progress_count = 0;
        for (size_t i = 0; i < resolver->entry->account_count; i++) {
            progress_count += derive_address(resolver, i);
            if (has_fatal_error(resolver->call) || !call_check_active(resolver->call))
                return false;
        }
        if (!progress_count && !fetch_requested(&progress_count, resolver))
            return false;
    }
    return true;
}

static bool check_required_accounts(struct resolver *resolver)
{
    const struct idl_entry *entry = resolver->entry;
    struct buffer names = {.arena = resolver->call->arena};
    bool required[IDL_MAX_ACCOUNTS];
    size_t count = 0;
    for (size_t i = 0; i < entry->account_count; i++)
        required[i] = is_unresolved(resolver, i) && resolver->states[i].derivation_error;
    required_accounts_compute(required, names.arena, entry, resolver->known, resolver->omitted);
    for (size_t i = 0; i < entry->account_count; i++) {
        if (!required[i])
            continue;
        buffer_append_format(&names, "%s%s", count++ ? ", " : "",
                             sanitize_name(names.arena, entry->accounts[i].name));
        if (resolver->states[i].derivation_error)
            buffer_append_format(&names, " (%s)", resolver->states[i].derivation_error);
        else if (entry->accounts[i].is_signer && !signer_is_wallet(entry, &entry->accounts[i]))
            buffer_append_string(&names,
                                 " (it may be a new account, so it does not default to signer)");
    }
    return !count || call_fail(resolver->call, ERROR_INVALID,
                               "accounts must include %s, which cannot be derived",
                               buffer_to_span(&names).data);
}

bool idl_resolve(struct instruction *out, struct call *call, const struct idl *idl,
                 const struct idl_entry *instruction, const struct idl_request *request)
{
    struct arena *arena = call->arena;
    struct buffer data = {.arena = arena};
    struct resolver resolver = {
        call,
        idl,
        instruction,
        request,
        .metas = ARENA_NEW(arena, struct account_meta, instruction->account_count),
        .states = ARENA_NEW(arena, struct account_state, instruction->account_count),
    };
    call->error = (struct call_error){};
    if (instruction->type->kind == IDL_INVALID)
        return call_fail(call, ERROR_INVALID, "The instruction %s cannot be used: %s",
                         sanitize_name(arena, instruction->name), instruction->type->error_message);
    if (instruction->account_count > IDL_MAX_ACCOUNTS)
        return call_fail(call, ERROR_INVALID,
                         "%s takes more accounts than a transaction can contain",
                         sanitize_name(arena, instruction->name));
    if (request->accounts && !cJSON_IsObject(request->accounts))
        return call_fail(call, ERROR_INVALID, "accounts must be an object");
    buffer_append(&data, instruction->discriminator);
    if (!borsh_encode(&data, call, instruction->type,
                      request->args ? request->args : json_new_object(arena), "args") ||
        !read_accounts(&resolver, request->accounts, ""))
        return false;
    resolver.args = span_skip(buffer_to_span(&data), instruction->discriminator.len);
    apply_defaults(&resolver);
    if (!derive_all(&resolver) || !check_required_accounts(&resolver))
        return false;

    size_t count = instruction->account_count;
    while (instruction->omits_absent_accounts && count && !resolver.known[count - 1] &&
           instruction->accounts[count - 1].is_optional)
        count--;
    for (size_t i = 0; i < count; i++) {
        const struct idl_instruction_account *account_spec = &instruction->accounts[i];
        struct account_meta *meta = &resolver.metas[i];
        /* Omitting this account would move the later ones. */
        if (!resolver.known[i] &&
            (!account_spec->is_optional || instruction->omits_absent_accounts))
            return call_fail(call, ERROR_INVALID, "accounts must include %s",
                             sanitize_name(arena, account_spec->name));
        meta->key = resolver.known[i] ? meta->key : *request->program;
        bool is_absent = account_spec->is_optional && pubkey_equal(&meta->key, request->program);
        meta->is_signer = account_spec->is_signer && !is_absent;
        meta->is_writable = account_spec->is_writable && !is_absent;
    }
    *out = (struct instruction){*request->program, resolver.metas, count, buffer_to_span(&data)};
    return true;
}

/* Compiles an instruction's accounts and their derivation hints. A malformed hint is ignored, which
 * makes its account required. */
#include "idl/compiler.h"
#include "solana/address.h"

enum { MAX_GROUP_BYTES = 256, MAX_RELATIONS = 16 };

static struct idl_seed compile_seed(struct idl_compiler *compiler, const cJSON *node)
{
    struct span kind = span_from_string(json_get_string(node, "kind"));
    struct idl_seed seed = {.path = compiler_copy(compiler, json_get_string(node, "path"))};
    if (span_equals_string(kind, "const")) {
        seed.bytes = compiler_parse_bytes(compiler, json_get(node, "value"));
        seed.kind = seed.bytes.data ? SEED_CONSTANT : SEED_UNKNOWN;
    } else if (seed.path && span_equals_string(kind, "arg")) {
        seed.kind = SEED_ARGUMENT;
    } else if (seed.path && span_equals_string(kind, "account")) {
        seed.kind = SEED_ACCOUNT;
    }
    return seed;
}

static void compile_pda(struct idl_compiler *compiler, struct idl_instruction_account *account_spec,
                        const cJSON *pda)
{
    const cJSON *seeds = json_get(pda, "seeds"), *program = json_get(pda, "program");
    if (!cJSON_IsArray(seeds) || get_array_length(seeds) > PDA_MAX_SEEDS)
        return;
    account_spec->is_pda = true;
    account_spec->seeds =
        compiler_alloc(compiler, (get_array_length(seeds) + 1) * sizeof *account_spec->seeds);
    JSON_FOR_EACH (seed, seeds)
        account_spec->seeds[account_spec->seed_count++] = compile_seed(compiler, seed);
    if (program && !cJSON_IsNull(program)) {
        account_spec->program = &account_spec->seeds[account_spec->seed_count];
        *account_spec->program = compile_seed(compiler, program);
    }
}

static void compile_hints(struct idl_compiler *compiler,
                          struct idl_instruction_account *account_spec, const cJSON *node)
{
    const cJSON *address = json_get(node, "address"), *relations = json_get(node, "relations");
    struct pubkey key;
    if (address && pubkey_from_json(&key, address))
        account_spec->address = memcpy(compiler_alloc(compiler, sizeof key), &key, sizeof key);
    compile_pda(compiler, account_spec, json_get(node, "pda"));
    if (!get_array_length(relations))
        return;
    account_spec->relations =
        compiler_alloc(compiler, get_array_length(relations) * sizeof *account_spec->relations);
    JSON_FOR_EACH (relation, relations)
        if (cJSON_IsString(relation) && account_spec->relation_count < MAX_RELATIONS)
            account_spec->relations[account_spec->relation_count++] =
                (struct idl_seed){SEED_ACCOUNT, .path = relation->valuestring};
}

/* Splits a path, which starts in the group of `account_spec`, into an account and one of its
 * fields. */
static void link_seed(const struct idl_entry *entry,
                      const struct idl_instruction_account *account_spec, struct idl_seed *seed)
{
    if (seed->kind != SEED_ACCOUNT)
        return;
    const char *path = seed->path;
    *seed = (struct idl_seed){.kind = SEED_UNKNOWN};
    for (const struct idl_instruction_account *candidate = entry->accounts;
         candidate < entry->accounts + entry->account_count; candidate++) {
        if (strncmp(candidate->name, account_spec->name, account_spec->group_len) != 0)
            continue;
        const char *name = candidate->name + account_spec->group_len, *remainder = path;
        for (; *name && *name == *remainder; name++)
            remainder++;
        if (*name || (*remainder && *remainder != '.'))
            continue;
        *seed = (struct idl_seed){SEED_ACCOUNT, .account = candidate,
                                  .path = *remainder ? remainder + 1 : nullptr};
        if (!*remainder)
            return;
    }
}

/* Anchor adds `authority` and `program` for `emit_cpi!`, and some versions omit their derivation.
 */
static void link_event_accounts(struct idl_instruction_account *authority,
                                struct idl_instruction_account *program)
{
    static struct idl_seed seed = {SEED_CONSTANT, .bytes = {"__event_authority", 17}};
    struct span name = span_from_string(authority->name + authority->group_len);
    if ((!span_equals_string(name, "event_authority") &&
         !span_equals_string(name, "eventAuthority")) ||
        strcmp(program->name + program->group_len, "program") != 0)
        return;
    program->is_program = true;
    program->address = authority->address = nullptr; /* they may be another deployment's */
    if (!authority->is_pda) {
        authority->is_pda = true;
        authority->seeds = &seed;
        authority->seed_count = 1;
    }
}

static void link_accounts(const struct idl_entry *entry)
{
    for (struct idl_instruction_account *account_spec = entry->accounts;
         account_spec < entry->accounts + entry->account_count; account_spec++) {
        for (size_t i = 0; i < account_spec->seed_count + (account_spec->program != nullptr); i++)
            link_seed(entry, account_spec, &account_spec->seeds[i]);
        for (size_t i = 0; i < account_spec->relation_count; i++) {
            link_seed(entry, account_spec, &account_spec->relations[i]);
            account_spec->relations[i].path = account_spec->name + account_spec->group_len;
        }
        if (account_spec > entry->accounts)
            link_event_accounts(account_spec - 1, account_spec);
    }
}

static size_t count_accounts(const cJSON *accounts)
{
    size_t count = 0;
    JSON_FOR_EACH (node, accounts)
        count += json_get(node, "accounts") ? count_accounts(json_get(node, "accounts")) : 1;
    return count;
}

static const char *add_group(struct idl_compiler *compiler, struct idl_entry *entry,
                             const cJSON *accounts, const char *prefix)
{
    if (!cJSON_IsArray(accounts) || strlen(prefix) > MAX_GROUP_BYTES)
        return "its account list in the IDL is malformed";
    JSON_FOR_EACH (node, accounts) {
        const char *name = json_get_string(node, "name");
        const cJSON *members = json_get(node, "accounts");
        if (!name)
            return "one of its accounts has no name in the IDL";
        if (*prefix || members)
            name = arena_format(&compiler->scratch, "%s%s%s", prefix, name, members ? "." : "");
        if (members) {
            const char *reason = add_group(compiler, entry, members, name);
            if (reason)
                return reason;
            continue;
        }
        struct idl_instruction_account *account_spec = &entry->accounts[entry->account_count++];
        account_spec->name = compiler_copy(compiler, name);
        account_spec->group_len = strlen(prefix);
        account_spec->docs = compiler_get_docs(compiler, node);
        if (!json_get_optional_boolean(&account_spec->is_writable, node, "writable") ||
            !json_get_optional_boolean(&account_spec->is_signer, node, "signer") ||
            !json_get_optional_boolean(&account_spec->is_optional, node, "optional"))
            return "one of its accounts in the IDL has a flag that is not true or false";
        compile_hints(compiler, account_spec, node);
    }
    return nullptr;
}

const char *instruction_accounts_compile(struct idl_compiler *compiler, struct idl_entry *entry,
                                         const cJSON *accounts)
{
    size_t count = count_accounts(accounts);
    if (count > IDL_MAX_ACCOUNTS)
        return "it takes more accounts than a transaction can contain";
    entry->accounts = compiler_alloc(compiler, count * sizeof *entry->accounts);
    const char *reason = add_group(compiler, entry, accounts, "");
    if (!reason &&
        compiler_find_duplicate_name(compiler, entry->accounts, count, sizeof *entry->accounts))
        reason = "two of its accounts have the same name in the IDL";
    if (reason)
        entry->account_count = 0;
    link_accounts(entry);
    return reason;
}

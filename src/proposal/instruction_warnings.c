#include "proposal/instruction_warnings.h"
#include "base/base58.h"
#include "base/string.h"
#include "idl/native.h"
#include "proposal/origin.h"
#include "solana/programs.h"
#include "solana/token.h"

/* Squads v3, v4 and Smart Account, Coral's multisig, and SPL Governance. */
#define MULTISIG_PROGRAMS                                                                          \
    "SMPLecH534NA9acpos4G6x7uf3LWbCAwZQE9e8ZekMu,SQDS4ep65T869zMMBKyuUq6aD6EgTu8psMjkvj52pCf,"     \
    "SMRTzfY6DfH5ik3TKiyLFfXexV8uSG3d2UksSCYdunG,msigmtwzgXJHj2ext4XJjCDmpbcMuufFb5cHuwg6Xdt,"     \
    "GovER5Lthms3bLBqWub97yVrMmEogzX7xNjdXpPPCVZw"
#define SIGNATURE_PRECOMPILES                                                                      \
    "Ed25519SigVerify111111111111111111111111111,KeccakSecp256k11111111111111111111111111111,"     \
    "Secp256r1SigVerify1111111111111111111111111"

/* Each list has the names of idl/native.h, and those of a node's parsed instructions. */
#define TARGET_FIELDS                                                                              \
    "account,source,stake,stakeAccount,nonceAccount,table,lookupTableAccount,program,"             \
    "programAccount,metadata,group,mint"
#define NEW_AUTHORITY_FIELDS "newAuthority,newAuthorized"
#define DESTINATION_FIELDS "destination,recipient"
#define WITHDRAWALS                                                                                \
    "closeAccount,withdraw,withdrawNonce,withdrawFromNonce,withdrawExcessLamports,"                \
    "unwrapLamports,close,closeLookupTable,transferWithSeed"
#define TOKEN_DEBITS "transfer,transferChecked,transferCheckedWithFee,burn,burnChecked"
#define CONFIDENTIAL_DEBITS                                                                        \
    "confidentialTransfer,confidentialTransferWithFee,confidentialBurn,"                           \
    "permissionedConfidentialBurn"

struct executed_instruction {
    struct instruction instruction; /* only its program, if the node parsed it */
    const cJSON *parsed;            /* the node's {type, info}, or nullptr */
    size_t index;                   /* among the top-level ones */
    bool is_inner;
};

struct trace {
    struct executed_instruction *items;
    size_t count;
    bool is_complete; /* the node reported every inner instruction */
    bool has_other_program;
};

/* A node gives a key as an address, or as an index into the transaction's keys. */
static bool read_key(struct pubkey *out, const struct transaction *transaction, const cJSON *node)
{
    uint64_t index;
    if (!json_to_unsigned(&index, node) || index >= transaction->key_count)
        return pubkey_from_json(out, node);
    *out = transaction->keys[index].key;
    return true;
}

static bool read_inner_instruction(struct executed_instruction *out, struct arena *arena,
                                   const struct transaction *transaction, const cJSON *node)
{
    struct instruction *instruction = &out->instruction;
    const cJSON *program = json_get(node, "programId");
    *out = (struct executed_instruction){.parsed = json_get(node, "parsed"), .is_inner = true};
    if (!read_key(&instruction->program, transaction,
                  program ? program : json_get(node, "programIdIndex")))
        return false;
    if (out->parsed)
        return true;
    JSON_FOR_EACH (account, json_get(node, "accounts")) {
        struct account_meta meta = {};
        if (!read_key(&meta.key, transaction, account))
            return false;
        ARENA_PUSH(arena, instruction->accounts, instruction->account_count) = meta;
    }
    struct span text = span_from_string(json_get_string(node, "data"));
    size_t size = text.len < BASE58_MAX_BYTES ? text.len : BASE58_MAX_BYTES;
    uint8_t *data = arena_alloc(arena, size + 1);
    instruction->data.data = (const char *)data;
    return text.data && base58_decode_into(data, &instruction->data.len, size, text);
}

static struct trace read_trace(struct arena *arena, const struct rpc_simulation *run)
{
    const cJSON *groups = json_get(run->result, "innerInstructions");
    struct trace trace = {.is_complete = cJSON_IsArray(groups)};
    for (size_t i = 0; i < run->transaction->instruction_count; i++) {
        struct instruction instruction = transaction_get_instruction(arena, run->transaction, i);
        trace.has_other_program |= !program_get_name(&instruction.program);
        ARENA_PUSH(arena, trace.items, trace.count) =
            (struct executed_instruction){.instruction = instruction, .index = i};
    }
    JSON_FOR_EACH (group, groups)
        JSON_FOR_EACH (node, json_get(group, "instructions")) {
            struct executed_instruction item;
            if (read_inner_instruction(&item, arena, run->transaction, node))
                ARENA_PUSH(arena, trace.items, trace.count) = item;
            else
                trace.is_complete = false;
        }
    return trace;
}

struct check_context {
    struct warning_list warnings;
    const struct rpc_simulation *run;
    const char *signer;
    bool has_other_program;
};

/* Returns the string in `fields` under the first of the comma-separated `names` that it has. */
static const char *find_field(struct arena *arena, const cJSON *fields, const char *names)
{
    struct span name, remaining = span_from_string(names);
    const char *value = nullptr;
    while (!value && string_split(&name, &remaining, ','))
        value = json_get_string(fields, arena_copy(arena, name));
    return value;
}

/* Returns the address in a field of `names`, unless it is the signer's. */
static const char *find_other_address(const struct check_context *check, const cJSON *fields,
                                      const char *names)
{
    const char *address = find_field(check->warnings.arena, fields, names);
    return address && strcmp(address, check->signer) != 0 &&
                   pubkey_parse(&(struct pubkey){}, span_from_string(address))
               ? address
               : nullptr;
}

static bool has_signer_field(const struct check_context *check, const cJSON *fields)
{
    JSON_FOR_EACH (field, fields)
        if (json_string_equals(field, check->signer) ||
            (cJSON_IsArray(field) && has_signer_field(check, field)))
            return true;
    return false;
}

static bool has_final_delegate(const struct rpc_simulation *run, const struct pubkey *address)
{
    struct token_account token;
    for (size_t i = 0; i < run->change_count; i++) {
        const struct account *account = &run->changes[i].after;
        if (pubkey_equal(&account->address, address))
            return token_decode_account(&token, &account->owner, account->data) && token.delegate;
    }
    return false;
}

/* `fields` has the arguments and the accounts of the instruction `name`. A change that another
 * program reverts in the simulation still counts, as it need not revert it on chain. */
static void check_fields(const struct check_context *check, const char *name, const cJSON *fields)
{
    struct warning_list warnings = check->warnings;
    struct pubkey target;
    if (!name || !has_signer_field(check, fields) ||
        !pubkey_parse(&target, span_from_string(find_field(warnings.arena, fields, TARGET_FIELDS))))
        return;
    const char *address = find_other_address(check, fields, NEW_AUTHORITY_FIELDS);
    if (address && !warning_exists(warnings, "authority", &target))
        warning_append(warnings, "authority", &target, "You give someone else an authority",
                       "An instruction makes %s an authority of this account. It may keep that "
                       "right, although the simulation does not end so.",
                       address);
    if (string_list_contains("approve,approveChecked", name) &&
        (address = find_other_address(check, fields, "delegate")) &&
        !warning_exists(warnings, "delegate", &target) &&
        (check->has_other_program || has_final_delegate(check->run, &target))) {
        const cJSON *parsed_amount = json_get(fields, "tokenAmount");
        bool is_unlimited = json_member_equals(parsed_amount ? parsed_amount : fields, "amount",
                                               "18446744073709551615");
        warning_append(warnings, "delegate", &target, "Someone else can spend your tokens",
                       "An instruction gives %s %s allowance on this account.", address,
                       is_unlimited ? "an unlimited" : "a new");
    }
    if (string_list_contains(WITHDRAWALS, name) &&
        (address = find_other_address(check, fields, DESTINATION_FIELDS)))
        warning_append(warnings, "withdrawal", &target,
                       "SOL from your account goes to someone else",
                       "It is withdrawn or closed to %s, not to your wallet.", address);
    if (string_list_contains(TOKEN_DEBITS, name) &&
        (address = find_other_address(check, fields, "authority,multisigAuthority")))
        warning_append(warnings, "multisig", &target, "You sign for a multisig's tokens",
                       "They leave an account of %s, so the summary does not show them as yours.",
                       address);
    if (strcmp(name, "upgrade") == 0)
        warning_append(warnings, "upgrade", &target, "Your program's code is replaced",
                       "The new code controls all of the program's accounts, and is not shown.");
    if (string_list_contains(CONFIDENTIAL_DEBITS, name))
        warning_append(warnings, "confidential", &target, "A hidden amount leaves your account",
                       "The amount is encrypted, so the summary does not include it.");
}

static void check_parsed(const struct check_context *check, const cJSON *parsed)
{
    const cJSON *info = json_get(parsed, "info");
    check_fields(check, json_get_string(parsed, "type"), info);
    JSON_FOR_EACH (item, json_get(info, "instructions"))
        check_parsed(check, item);
}

/* `decoded` is from native_decode_instruction, or is an item of a token program's `batch`. */
static void check_decoded(const struct check_context *check, const cJSON *decoded,
                          const struct account_meta *accounts, size_t account_count)
{
    struct arena *arena = check->warnings.arena;
    const cJSON *args = json_get(decoded, "args");
    const cJSON *name = json_get_first_child(json_get(decoded, "accounts"));
    cJSON *fields = args ? json_copy(arena, args) : json_new_object(arena);
    for (size_t i = 0; i < account_count; i++, name = name ? name->next : nullptr)
        json_add(fields, name ? name->valuestring : "", pubkey_to_json(arena, &accounts[i].key));
    check_fields(check, json_get_string(decoded, "name"), fields);
    JSON_FOR_EACH (item, json_get(args, "instructions")) {
        size_t count = proposal_get_number(item, "accountCount");
        if (!count || count > account_count)
            continue;
        check_decoded(check, item, accounts, count);
        accounts += count;
        account_count -= count;
    }
}

void instruction_warnings_check_native(struct warning_list warnings,
                                       const struct simulation *simulation)
{
    struct arena *arena = warnings.arena;
    const char *signer = pubkey_to_string(arena, &simulation->parts->proposal.signer);
    for (size_t k = 0; k < simulation->part_count; k++) {
        struct trace trace = read_trace(arena, &simulation->runs[k]);
        struct check_context check = {warnings, &simulation->runs[k], signer,
                                      trace.has_other_program};
        for (size_t i = 0; i < trace.count; i++) {
            const struct instruction *instruction = &trace.items[i].instruction;
            const cJSON *decoded;
            if (trace.items[i].parsed)
                check_parsed(&check, trace.items[i].parsed);
            else if ((decoded =
                          native_decode_instruction(arena, instruction, NAME_STYLE_CANONICAL)))
                check_decoded(&check, decoded, instruction->accounts, instruction->account_count);
        }
    }
}

static bool has_account(const struct instruction *instruction, const struct pubkey *key)
{
    for (size_t i = 0; i < instruction->account_count; i++)
        if (pubkey_equal(&instruction->accounts[i].key, key))
            return true;
    return false;
}

/* An inner instruction can use the signature only if it has the signer's account. Bounds already
 * verify all that such instructions do to the signer's accounts. */
static bool needs_idl(struct arena *arena, const struct proposal *proposal,
                      const struct executed_instruction *item)
{
    const struct instruction *instruction = &item->instruction;
    return (!item->is_inner ||
            (!proposal->bounds && has_account(instruction, &proposal->signer))) &&
           !program_is_memo(&instruction->program) &&
           !string_list_contains(SIGNATURE_PRECOMPILES,
                                 pubkey_to_string(arena, &instruction->program)) &&
           !native_decode_instruction(arena, instruction, NAME_STYLE_CANONICAL);
}

/* `decoded` is nullptr if no IDL describes the instruction. A publisher's name can add a warning
 * for a multisig that is not listed. */
static void check_program(struct warning_list warnings, const struct pubkey *program,
                          const cJSON *decoded)
{
    const char *name = json_get_string(decoded, "name");
    if (string_list_contains(MULTISIG_PROGRAMS, pubkey_to_string(warnings.arena, program)) ||
        (name && strcasestr(name, "approve")))
        warning_append(warnings, "multisig", program, "You may approve a payment that is not shown",
                       "A multisig's inner transaction runs later, and is not decoded here. Check "
                       "it in the multisig's own interface first.");
    else if (!decoded)
        warning_append(warnings, "undecoded", program, "An instruction could not be decoded",
                       "This program can use your signature, and may do more on chain than in the "
                       "simulation.");
}

void instruction_warnings_check_programs(struct warning_list warnings,
                                         const struct proposal *proposal,
                                         const struct simulation *simulation,
                                         struct idl_annotator *annotator)
{
    struct arena *arena = warnings.arena;
    for (size_t k = 0, first = 0; k < simulation->part_count;
         first += simulation->parts[k++].proposal.instruction_count) {
        struct trace trace = read_trace(arena, &simulation->runs[k]);
        if (trace.has_other_program && !trace.is_complete)
            warning_append(warnings, "undecoded", &proposal->signer,
                           "The inner instructions could not be checked",
                           "The RPC node did not report them, so a warning may be missing.");
        for (size_t i = 0; i < trace.count; i++) {
            const struct executed_instruction *item = &trace.items[i];
            if (!needs_idl(arena, proposal, item))
                continue;
            const cJSON *decoded =
                item->is_inner ? nullptr : origin_find(proposal, first + item->index);
            if (!decoded && !program_get_name(&item->instruction.program))
                decoded = annotator_decode_instruction(annotator, &item->instruction);
            check_program(warnings, &item->instruction.program, decoded);
        }
    }
}

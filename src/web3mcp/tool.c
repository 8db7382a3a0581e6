/* The rules that tie a tool's inputs and account sources to the IDL. */
#include "idl/sanitize.h"
#include "web3mcp/config_validator.h"
#include "web3mcp/metadata.h"

enum { INPUT_DESCRIPTION_BYTES = 300 };

/* The state of validating one tool. */
struct tool_context {
    struct config_validator *validator;
    struct config_tool *tool;
    size_t index;
    struct name_index inputs, sources;
};

PRINTF_LIKE(2) static bool reject_tool(const struct tool_context *context, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *reason = arena_vformat(context->validator->call->arena, format, args);
    va_end(args);
    return REJECT(context->validator, "in tools[%zu] (%s), %s", context->index, context->tool->name,
                  reason);
}

static const char *quote_name(const struct tool_context *context, const char *name)
{
    return config_validator_quote(context->validator, name);
}

static bool is_source(const cJSON *source, const char *name)
{
    return json_member_equals(source, "source", name);
}

static const struct idl_type *get_input_type(const cJSON *property)
{
    const char *pattern = json_get_string(property, "pattern");
    return config_validator_find_primitive(!pattern                            ? "bool"
                                           : strcmp(pattern, U64_PATTERN) == 0 ? "u64"
                                                                               : "pubkey");
}

/* Each input must be used, and each use needs it to be required: so all of them must be. */
static bool check_required(struct tool_context *context, const cJSON *list)
{
    struct name_index required = name_index_create(context->validator->call->arena, list);
    const struct name_entry *duplicate = name_index_find_duplicate(&required);
    if (duplicate)
        return reject_tool(context, "inputSchema.required has %s twice",
                           quote_name(context, duplicate->name));
    JSON_FOR_EACH (name, list)
        if (!name_index_find(&context->inputs, name->valuestring))
            return reject_tool(context, "inputSchema.required has %s, which is not a property",
                               quote_name(context, name->valuestring));
    for (size_t i = 0; i < context->inputs.count; i++)
        if (!name_index_find(&required, context->inputs.list[i].name))
            return reject_tool(context,
                               "inputSchema.required lacks %s; Web3MCP has no optional inputs",
                               quote_name(context, context->inputs.list[i].name));
    return true;
}

static bool compile_inputs(struct tool_context *context, const cJSON *schema)
{
    struct arena *result_arena = context->validator->result_arena;
    struct config_tool *tool = context->tool;
    context->inputs =
        name_index_create(context->validator->call->arena, json_get(schema, "properties"));
    tool->inputs = ARENA_NEW(result_arena, struct config_input, context->inputs.count);
    JSON_FOR_EACH (property, json_get(schema, "properties")) {
        size_t index = tool->input_count++;
        tool->inputs[index] = (struct config_input){
            .name = arena_copy(result_arena, span_from_string(property->string)),
            .display_name = publisher_sanitize_input_name(result_arena, &context->inputs,
                                                          property->string, index),
            .description = sanitize_line(result_arena, json_get_string(property, "description"),
                                         INPUT_DESCRIPTION_BYTES),
            .type = get_input_type(property),
        };
    }
    return check_required(context, json_get(schema, "required"));
}

/* Sets `index` to that of the input `name`, which must have `type`. `role` and `consumer` identify
 * its use in errors, as "account" and the account's name. */
static bool bind_input(size_t *index, struct tool_context *context, const char *name,
                       const char *type, const char *role, const char *consumer)
{
    struct name_entry *input = name_index_find(&context->inputs, name);
    if (!input)
        return reject_tool(context, "the %s %s needs the input %s, which inputSchema lacks", role,
                           quote_name(context, consumer), quote_name(context, name));
    const char *actual_type = context->tool->inputs[input->index].type->name;
    if (strcmp(actual_type, type) != 0)
        return reject_tool(context, "the %s %s needs a %s, but the input %s is a %s", role,
                           quote_name(context, consumer), type, quote_name(context, name),
                           actual_type);
    input->is_used = true;
    *index = input->index;
    return true;
}

/* Compiles `source` except for its seeds, which differ between instructions and reads. */
static bool compile_source(struct config_account *account, struct tool_context *context,
                           const cJSON *source)
{
    account->name =
        sanitize_line(context->validator->result_arena, source->string, PUBLISHER_NAME_BYTES);
    account->source = is_source(source, "signer")    ? FROM_SIGNER
                      : is_source(source, "input")   ? FROM_INPUT
                      : is_source(source, "program") ? FROM_CONFIG
                                                     : FROM_SEEDS;
    context->tool->needs_signer |= account->source == FROM_SIGNER;
    if (account->source == FROM_INPUT)
        return bind_input(&account->input, context, json_get_string(source, "input"), "pubkey",
                          "account", source->string);
    return account->source != FROM_CONFIG ||
           pubkey_from_json(&account->address, json_get(source, "address")) ||
           reject_tool(context, "the address of the account %s must be base58 for 32 bytes",
                       quote_name(context, source->string));
}

/* Appends `seed` to `account`. Returns it for the caller to set its index, or nullptr for a
 * constant. */
static struct config_seed *add_seed(struct config_account *account,
                                    struct config_validator *validator, const cJSON *seed)
{
    struct config_seed *added =
        &ARENA_PUSH(validator->result_arena, account->seeds, account->seed_count);
    *added = (struct config_seed){};
    if (strcmp(json_get_string(seed, "kind"), "const") != 0)
        return added;
    added->bytes = config_validator_copy_bytes(validator, json_get(seed, "value"));
    return nullptr;
}

static bool compile_idl_seeds(struct config_account *account, struct tool_context *context,
                              const struct name_index *account_specs, const cJSON *account_spec)
{
    const char *name = json_get_string(account_spec, "name");
    const char *reason = config_validator_check_schema(context->validator,
                                                       CONFIG_SCHEMA_DERIVED_ACCOUNT, account_spec);
    if (reason)
        return reject_tool(context, "the account %s has the source idl, and in its IDL entry, %s",
                           quote_name(context, name), reason);
    JSON_FOR_EACH (seed, json_get(json_get(account_spec, "pda"), "seeds")) {
        struct config_seed *key = add_seed(account, context->validator, seed);
        if (!key)
            continue;
        const char *path = json_get_string(seed, "path");
        const struct name_entry *seed_account = name_index_find(account_specs, path);
        if (!seed_account || is_source(name_index_find(&context->sources, path)->node, "idl"))
            return reject_tool(context, "the account %s has the seed %s, which %s",
                               quote_name(context, name), quote_name(context, path),
                               seed_account ? "has the source idl too; a PDA cannot come from a PDA"
                                            : "is not an account of the instruction");
        key->index = seed_account->index;
    }
    return true;
}

static bool compile_account(struct config_account *account, struct tool_context *context,
                            const struct name_index *account_specs, const cJSON *account_spec)
{
    const char *name = json_get_string(account_spec, "name"),
               *fixed_address = json_get_string(account_spec, "address");
    const cJSON *source = name_index_find(&context->sources, name)->node;
    bool is_signer = json_get_boolean(account_spec, "signer");
    if (is_source(source, "pda"))
        return reject_tool(context, "the account %s has the source pda, which is only for reads",
                           quote_name(context, name));
    if (is_signer != is_source(source, "signer"))
        return reject_tool(context, "the account %s is %s in the IDL, so its source %s be signer",
                           quote_name(context, name), is_signer ? "a signer" : "no signer",
                           is_signer ? "must" : "cannot");
    if (fixed_address && !(is_source(source, "program") &&
                           strcmp(json_get_string(source, "address"), fixed_address) == 0))
        return reject_tool(context,
                           "the account %s has a fixed address in the IDL, so its source must be "
                           "program, with that address",
                           quote_name(context, name));
    account->is_writable = json_get_boolean(account_spec, "writable");
    return compile_source(account, context, source) &&
           (account->source != FROM_SEEDS ||
            compile_idl_seeds(account, context, account_specs, account_spec));
}

static bool compile_accounts(struct tool_context *context, const cJSON *list)
{
    struct config_tool *tool = context->tool;
    struct name_index account_specs = name_index_create(context->validator->call->arena, list);
    JSON_FOR_EACH (account_spec, list) {
        struct name_entry *source =
            name_index_find(&context->sources, json_get_string(account_spec, "name"));
        if (!source)
            return reject_tool(context,
                               "solana.accounts lacks a source for the instruction's account %s",
                               quote_name(context, json_get_string(account_spec, "name")));
        source->is_used = true;
    }
    const struct name_entry *extra = name_index_find_unused(&context->sources);
    if (extra)
        return reject_tool(context,
                           "solana.accounts has %s, which is not an account of the instruction",
                           quote_name(context, extra->name));
    JSON_FOR_EACH (account_spec, list)
        if (!compile_account(&tool->accounts[tool->account_count++], context, &account_specs,
                             account_spec))
            return false;
    return true;
}

static bool compile_instruction(struct tool_context *context, const char *name)
{
    struct config_tool *tool = context->tool;
    struct name_entry *entry = name_index_find(&context->validator->instructions, name);
    if (!entry)
        return reject_tool(context, "solana.instruction is %s, which idl.instructions lacks",
                           quote_name(context, name));
    if (!(tool->layout = config_validator_check_instruction(context->validator, entry)) ||
        !compile_accounts(context, json_get(entry->node, "accounts")))
        return false;
    tool->needs_signer = true; /* if only to pay the fee */
    size_t *index = tool->arguments =
        ARENA_NEW(context->validator->result_arena, size_t, tool->layout->type.count);
    JSON_FOR_EACH (argument, json_get(entry->node, "args")) {
        const char *input = json_get_string(argument, "name");
        if (!bind_input(index++, context, input, json_get_string(argument, "type"), "argument",
                        input))
            return false;
    }
    return true;
}

static bool compile_read(struct tool_context *context, const char *name)
{
    struct config_tool *tool = context->tool;
    struct name_entry *entry = name_index_find(&context->validator->accounts, name);
    if (!entry)
        return reject_tool(context, "solana.account is %s, which idl.accounts lacks",
                           quote_name(context, name));
    if (!(tool->layout = config_validator_check_account(context->validator, entry)))
        return false;
    if (context->sources.count != 1)
        return reject_tool(context,
                           "solana.accounts must have exactly one account for a read, not %zu",
                           context->sources.count);
    const cJSON *source = context->sources.list->node;
    if (is_source(source, "idl"))
        return reject_tool(context,
                           "the account %s has the source idl, which is only for instructions",
                           quote_name(context, source->string));
    if (is_source(source, "pda") && !context->validator->has_read_seeds)
        return reject_tool(context, "the account %s has the source pda, which needs version 0.2",
                           quote_name(context, source->string));
    tool->account_count = 1;
    JSON_FOR_EACH (seed, json_get(source, "seeds")) {
        struct config_seed *key = add_seed(tool->accounts, context->validator, seed);
        if (key && !bind_input(&key->index, context, json_get_string(seed, "input"), "pubkey",
                               "seed of the account", source->string))
            return false;
    }
    return compile_source(tool->accounts, context, source);
}

bool config_validator_check_tool(struct config_tool *out, struct config_validator *validator,
                                 const cJSON *node, size_t index)
{
    const cJSON *solana = json_get(node, "solana");
    const char *instruction = json_get_string(solana, "instruction");
    struct tool_context context = {.validator = validator, .tool = out, .index = index};
    context.sources = name_index_create(validator->call->arena, json_get(solana, "accounts"));
    *out = (struct config_tool){
        .name =
            arena_copy(validator->result_arena, span_from_string(json_get_string(node, "name"))),
        .is_read = !instruction,
        .metadata = publisher_sanitize_metadata(validator->result_arena, node),
        .accounts =
            ARENA_NEW(validator->result_arena, struct config_account, context.sources.count),
    };
    if (!compile_inputs(&context, json_get(node, "inputSchema")) ||
        !(instruction ? compile_instruction(&context, instruction)
                      : compile_read(&context, json_get_string(solana, "account"))))
        return false;
    const struct name_entry *unused = name_index_find_unused(&context.inputs);
    return !unused ||
           reject_tool(&context, "the input %s is not used by any argument, account or seed",
                       quote_name(&context, unused->name));
}

#include "idl/export.h"
#include "base/string.h"
#include "idl/required_accounts.h"
#include "idl/sanitize.h"
#include "idl/signer.h"

enum { MAX_DEPTH = 16, MAX_NODES = 2000, MAX_DOCS_BYTES = 300 };

struct exporter {
    struct arena *arena;
    size_t node_count, depth;
    const struct idl_type *ancestors[MAX_DEPTH];
};

static const char *const kind_names[IDL_ALIAS + 1] = {
    [IDL_INVALID] = "invalid", [IDL_BOOL] = "bool",   [IDL_UNSIGNED] = "unsigned",
    [IDL_SIGNED] = "signed",   [IDL_FLOAT] = "float", [IDL_PUBKEY] = "pubkey",
    [IDL_STRING] = "string",   [IDL_BYTES] = "bytes", [IDL_OPTION] = "option",
    [IDL_COPTION] = "option",  [IDL_VEC] = "vec",     [IDL_ARRAY] = "array",
    [IDL_STRUCT] = "struct",   [IDL_ENUM] = "enum"};

/* Returns the reason that the children of `type` are omitted, or nullptr. */
static const char *get_truncation_reason(const struct exporter *exporter,
                                         const struct idl_type *type)
{
    for (size_t i = 0; i < exporter->depth; i++)
        if (exporter->ancestors[i] == type)
            return "recursive";
    return exporter->depth == MAX_DEPTH || exporter->node_count > MAX_NODES ? "oversized" : nullptr;
}

static cJSON *export_type(struct exporter *exporter, const struct idl_type *type)
{
    struct arena *arena = exporter->arena;
    cJSON *out = json_new_object(arena);
    exporter->node_count++;
    json_add_string(arena, out, "kind", kind_names[type->kind]);
    json_add_string(arena, out, "error", type->error_message);
    json_add(out, "size",
             json_new_unsigned(arena, type->kind == IDL_ARRAY ? type->count : type->size));
    if (type->kind < IDL_OPTION)
        return out;
    const char *reason = get_truncation_reason(exporter, type);
    json_add_string(arena, out, "truncated", reason);
    if (reason)
        return out;
    exporter->ancestors[exporter->depth++] = type;
    if (type->kind == IDL_STRUCT || type->kind == IDL_ENUM) {
        cJSON *fields = json_add(out, "fields", json_new_array(arena));
        for (size_t i = 0; i < type->count; i++) {
            cJSON *field = json_push(fields, export_type(exporter, type->fields[i].type));
            json_add_string(arena, field, "name", type->fields[i].name);
            json_add_string(arena, field, "docs",
                            sanitize_text(arena, type->fields[i].docs, MAX_DOCS_BYTES));
        }
    } else {
        json_add(out, "item", export_type(exporter, type->item));
    }
    exporter->depth--;
    return out;
}

cJSON *idl_export_type(struct arena *arena, const struct idl_type *type)
{
    return export_type(&(struct exporter){.arena = arena}, type);
}

/* Describes the default address of `account_spec`, or returns nullptr if the account is required.
 */
static const char *describe_default(struct arena *arena, const struct idl_entry *instruction,
                                    const struct idl_instruction_account *account_spec)
{
    if (account_spec->address)
        return pubkey_to_string(arena, account_spec->address);
    if (account_spec->is_program)
        return "the program";
    if (signer_is_wallet(instruction, account_spec))
        return "the signer";
    if (required_accounts_has_derivation(arena, instruction, account_spec))
        return "derived";
    return account_spec->is_optional ? "none" : nullptr;
}

cJSON *idl_export_accounts(struct arena *arena, const struct idl_entry *instruction)
{
    cJSON *list = json_new_array(arena);
    for (size_t i = 0; i < instruction->account_count; i++) {
        const struct idl_instruction_account *account_spec = &instruction->accounts[i];
        cJSON *out = json_push(list, json_new_object(arena));
        json_add_string(arena, out, "name", account_spec->name);
        json_add_string(arena, out, "docs",
                        sanitize_text(arena, account_spec->docs, MAX_DOCS_BYTES));
        json_add_string(arena, out, "default", describe_default(arena, instruction, account_spec));
        json_add_boolean(arena, out, "isWritable", account_spec->is_writable);
        json_add_boolean(arena, out, "isSigner", account_spec->is_signer);
        json_add_boolean(arena, out, "isOptional", account_spec->is_optional);
    }
    return list;
}

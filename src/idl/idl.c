#include "base/string.h"
#include "base/suggestion.h"
#include "idl/compiler.h"
#include "idl/sanitize.h"
#include <ctype.h>
#include <stdlib.h>

/* These limits exceed those of any real IDL, and bound the time and memory spent on untrusted
 * input. */
enum { MAX_DEPTH = 64, MAX_ENTRIES = 4096, MAX_VALUES = 400000, MAX_MEMBERS = 64 };

enum entry_kind { INSTRUCTION, ACCOUNT, EVENT };

static struct span get_discriminator(struct idl_compiler *compiler, const cJSON *node,
                                     enum entry_kind kind)
{
    static const char *const prefixes[] = {"global:", "account:", "event:"};
    const cJSON *listed = json_get(node, "discriminator");
    if (!listed && kind == INSTRUCTION && json_get(node, "discriminant"))
        return shank_get_discriminator(compiler, node);
    if (listed || compiler->dialect != DIALECT_LEGACY || json_get(node, "discriminant"))
        return compiler_parse_bytes(compiler, listed);
    return legacy_compute_discriminator(compiler, prefixes[kind], json_get_string(node, "name"));
}

/* Legacy IDLs generated for TypeScript start account names in lower case, but the program hashes
 * the Rust name, which is almost always capitalized. */
static void capitalize_account_name(struct idl_compiler *compiler, struct idl_entry *entry)
{
    char *name = arena_copy(&compiler->scratch, span_from_string(entry->name));
    *name = (char)toupper((unsigned char)*name);
    entry->alternate_discriminator = entry->discriminator;
    entry->discriminator = legacy_compute_discriminator(compiler, "account:", name);
}

static void compile_entry(struct idl_compiler *compiler, struct idl_entry *entry, const cJSON *node,
                          enum entry_kind kind)
{
    const char *reason = nullptr, *definition = json_get_string(node, "definition");
    entry->name = compiler_copy(compiler, json_get_string(node, "name"));
    entry->docs = compiler_get_docs(compiler, node);
    entry->discriminator = get_discriminator(compiler, node, kind);
    entry->is_discriminator_assumed = compiler->dialect == DIALECT_LEGACY &&
                                      entry->discriminator.len && !json_get(node, "discriminator");
    entry->omits_absent_accounts = json_get_boolean(node, "legacyOptionalAccountsStrategy");
    if (kind == ACCOUNT && entry->is_discriminator_assumed && islower((unsigned char)*entry->name))
        capitalize_account_name(compiler, entry);
    bool needs_discriminator = compiler->dialect != DIALECT_NATIVE &&
                               (compiler->dialect != DIALECT_SHANK || kind != ACCOUNT);
    if (!entry->discriminator.len && needs_discriminator)
        reason = "the IDL gives it no discriminator";
    else if (kind == INSTRUCTION)
        reason = instruction_accounts_compile(compiler, entry, json_get(node, "accounts"));

    if (reason)
        entry->type = type_mark_invalid(compiler, nullptr, "%s", reason);
    else if (kind == INSTRUCTION)
        entry->type = type_compile_arguments(compiler, json_get(node, "args"));
    else
        entry->type =
            type_get_definition(compiler, definition ? definition : entry->name, kind == ACCOUNT);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct idl_entry *const *)a)->name, (*(struct idl_entry *const *)b)->name);
}

static int compare_discriminators(const void *left, const void *right)
{
    struct span a = (*(struct idl_entry *const *)left)->discriminator;
    struct span b = (*(struct idl_entry *const *)right)->discriminator;
    if (a.len != b.len)
        return a.len < b.len ? -1 : 1;
    return a.len ? memcmp(a.data, b.data, a.len) : 0;
}

/* Marks entries that are equal under `compare` as invalid, because they are ambiguous. */
static void invalidate_duplicates(struct idl_compiler *compiler, struct idl_entries *entries,
                                  int (*compare)(const void *, const void *), const char *label)
{
    struct idl_entry **order =
        ARENA_NEW(&compiler->scratch, struct idl_entry *, entries->count + 1);
    for (size_t i = 0; i < entries->count; i++)
        order[i] = &entries->list[i];
    qsort(order, entries->count, sizeof *order, compare);
    for (size_t i = 1; i < entries->count; i++)
        if (order[i]->discriminator.len && compare(&order[i - 1], &order[i]) == 0)
            order[i - 1]->type = order[i]->type = type_mark_invalid(
                compiler, nullptr, "another entry in the IDL has the same %s", label);
}

static struct idl_entries compile_entries(struct idl_compiler *compiler, const cJSON *array,
                                          enum entry_kind kind)
{
    struct idl_entries entries = {
        .list = compiler_alloc(compiler, get_array_length(array) * sizeof *entries.list)};
    JSON_FOR_EACH (node, cJSON_IsArray(array) ? array : nullptr)
        if (json_get_string(node, "name"))
            compile_entry(compiler, &entries.list[entries.count++], node, kind);
    invalidate_duplicates(compiler, &entries, compare_names, "name");
    if (kind != INSTRUCTION)
        invalidate_duplicates(compiler, &entries, compare_discriminators, "discriminator");
    return entries;
}

static void compile_errors(struct idl_compiler *compiler, struct idl *idl, const cJSON *array)
{
    idl->errors = compiler_alloc(compiler, get_array_length(array) * sizeof *idl->errors);
    JSON_FOR_EACH (node, cJSON_IsArray(array) ? array : nullptr) {
        const char *name = json_get_string(node, "name");
        uint64_t code;
        if (name && json_to_unsigned(&code, json_get(node, "code")) && code <= UINT32_MAX)
            idl->errors[idl->error_count++] =
                (struct idl_error){(uint32_t)code, compiler_copy(compiler, name),
                                   compiler_copy(compiler, json_get_string(node, "msg"))};
    }
}

const struct idl *idl_compile_document(struct arena *arena, const cJSON *document,
                                       enum idl_dialect dialect)
{
    struct idl_compiler compiler = {.arena = arena, .dialect = dialect};
    struct idl *idl = compiler_alloc(&compiler, sizeof *idl);
    const cJSON *metadata = json_get(document, "metadata");
    idl->name = compiler_copy(&compiler, json_get_string(metadata, "name"));
    idl->version = compiler_copy(&compiler, json_get_string(metadata, "version"));
    idl->docs = compiler_get_docs(&compiler, document);
    if (!idl->docs)
        idl->docs = compiler_copy(&compiler, json_get_string(metadata, "description"));

    types_start(&compiler, json_get(document, "types"));
    idl->instructions = compile_entries(&compiler, json_get(document, "instructions"), INSTRUCTION);
    idl->accounts = compile_entries(&compiler, json_get(document, "accounts"), ACCOUNT);
    idl->events = compile_entries(&compiler, json_get(document, "events"), EVENT);
    compile_errors(&compiler, idl, json_get(document, "errors"));
    types_finish(&compiler);
    if (dialect == DIALECT_SHANK)
        shank_infer_discriminators(&compiler, &idl->accounts);
    idl->size = compiler.size;
    arena_free(&compiler.scratch);
    return idl;
}

static bool has_wide_object(const cJSON *node)
{
    size_t count = 0;
    JSON_FOR_EACH (item, node)
        if ((item->string && ++count > MAX_MEMBERS) || (item->child && has_wide_object(item)))
            return true;
    return false;
}

static bool has_too_many_values(struct span text)
{
    struct json_scan scan;
    return text.len > (size_t)2 * MAX_VALUES && json_scan(&scan, text, MAX_DEPTH) &&
           scan.value_count > MAX_VALUES;
}

/* Returns nullptr if `document` is a supported IDL, or else the reason that it is not. */
static const char *check_format(const cJSON *document)
{
    const cJSON *metadata = json_get(document, "metadata"), *spec = json_get(metadata, "spec");
    if (json_member_equals(document, "kind", "rootNode") ||
        json_member_equals(document, "standard", "codama"))
        return "is a Codama IDL, not an Anchor one";
    if (!cJSON_IsArray(json_get(document, "instructions")))
        return "is not an Anchor IDL: it has no list of instructions";
    if (spec && !span_starts_with(span_from_string(cJSON_GetStringValue(spec)), "0.1."))
        return "follows a version of Anchor's format other than 0.1";
    static const char *const lists[] = {"instructions", "accounts", "events", "types"};
    for (size_t i = 0; i < COUNT(lists); i++)
        if (get_array_length(json_get(document, lists[i])) > MAX_ENTRIES)
            return "has over 4096 instructions, accounts, events or types";
    return has_wide_object(document) ? "has an object of over 64 members" : nullptr;
}

const struct idl *idl_parse(struct arena *arena, struct call *call, const char *label,
                            struct span text)
{
    if (has_too_many_values(text)) {
        call_fail(call, ERROR_INVALID, "%s exceeds the limit of %d JSON values", label, MAX_VALUES);
        return nullptr;
    }
    struct arena scratch = {};
    struct json_error error;
    const struct idl *idl = nullptr;
    cJSON *document = json_parse(&scratch, text, MAX_DEPTH, &error);
    const char *format_error = check_format(document);
    if (!document && error.over_budget) {
        call_fail_busy(call);
    } else if (!document) {
        call_fail(call, ERROR_INVALID, "%s is not JSON: %s", label, error.message);
    } else if (format_error) {
        call_fail(call, ERROR_INVALID, "%s %s", label, format_error);
    } else {
        enum idl_dialect dialect = json_get(json_get(document, "metadata"), "spec") ? DIALECT_ANCHOR
                                   : shank_is_document(document) ? DIALECT_SHANK
                                                                 : DIALECT_LEGACY;
        if (dialect == DIALECT_SHANK)
            shank_convert(&scratch, document);
        if (dialect != DIALECT_ANCHOR)
            legacy_convert(&scratch, document);
        idl = idl_compile_document(arena, document, dialect);
    }
    arena_free(&scratch);
    return idl;
}

const struct idl_entry *idl_find_entry_by_name(const struct idl_entries *entries, const char *name)
{
    for (size_t i = 0; i < entries->count; i++)
        if (strcmp(entries->list[i].name, name) == 0)
            return &entries->list[i];
    return nullptr;
}

const char *idl_suggest_entry(struct arena *arena, const struct idl_entries *entries,
                              const char *name, const char *default_hint)
{
    struct suggestion suggestion = {.query = name};
    for (size_t i = 0; i < entries->count; i++)
        suggestion_add_candidate(&suggestion, entries->list[i].name);
    return suggestion.best_match ? arena_format(arena, "; did you mean %s?",
                                                sanitize_name(arena, suggestion.best_match))
                                 : default_hint;
}

const struct idl_entry *idl_find_entry_by_data(const struct idl_entries *entries, struct span data)
{
    const struct idl_entry *best = nullptr;
    bool is_ambiguous = false;
    for (size_t i = 0; i < entries->count; i++) {
        struct span discriminator_bytes = entries->list[i].discriminator,
                    alternate = entries->list[i].alternate_discriminator;
        if (alternate.len && alternate.len <= data.len &&
            memcmp(alternate.data, data.data, alternate.len) == 0)
            discriminator_bytes = alternate;
        if (!discriminator_bytes.len || discriminator_bytes.len > data.len ||
            *discriminator_bytes.data != *data.data ||
            (best && discriminator_bytes.len < best->discriminator.len) ||
            memcmp(discriminator_bytes.data, data.data, discriminator_bytes.len) != 0)
            continue;
        is_ambiguous = best && discriminator_bytes.len == best->discriminator.len;
        best = &entries->list[i];
    }
    return is_ambiguous && best->type->kind != IDL_INVALID ? nullptr : best;
}

bool idl_is_account_identifiable(const struct idl *idl, const struct idl_entry *entry)
{
    const struct idl_entry *end = idl->accounts.list + idl->accounts.count;
    for (const struct idl_entry *other = idl->accounts.list;
         !entry->discriminator.len && other < end; other++)
        if (other != entry &&
            (!entry->type->is_fixed ||
             (!other->discriminator.len &&
              (!other->type->is_fixed || other->type->size == entry->type->size))))
            return false;
    return true;
}

const struct idl_entry *idl_find_account(const struct idl *idl, struct span data,
                                         const char *expected_name)
{
    const struct idl_entry *match = idl_find_entry_by_data(&idl->accounts, data);
    if (match)
        return match;
    for (const struct idl_entry *entry = idl->accounts.list;
         entry < idl->accounts.list + idl->accounts.count; entry++) {
        const struct idl_type *type = entry->type;
        if (entry->discriminator.len || type->kind == IDL_INVALID ||
            (type->is_fixed && type->size != data.len))
            continue;
        if (expected_name && strcmp(expected_name, entry->name) == 0)
            return entry;
        match = match ? match : entry;
    }
    return match && idl_is_account_identifiable(idl, match) ? match : nullptr;
}

const struct idl_error *idl_find_error(const struct idl *idl, uint32_t code)
{
    for (size_t i = 0; i < idl->error_count; i++)
        if (idl->errors[i].code == code)
            return &idl->errors[i];
    return nullptr;
}

#include "idl/native_idl.h"
#include "base/embedded.h"
#include "base/interrupt.h"
#include "base/string.h"
#include "idl/compiler.h"
#include "solana/programs.h"
#include <pthread.h>

static struct native_program {
    const struct pubkey *address;
    const char *file;
    const struct idl *_Atomic idl;
} programs[] = {
    {&system_program, .file = "system"},
    {&token_program, .file = "token"},
    {&token_2022_program, .file = "token_2022"},
    {&associated_token_program, .file = "associated_token"},
    {&compute_budget_program, .file = "compute_budget"},
    {&memo_program, .file = "memo"},
    {&stake_program, .file = "stake"},
    {&lookup_table_program, .file = "lookup_table"},
    {&upgradeable_loader_program, .file = "upgradeable_loader"},
};

/* Appends {name} to `array`, and returns it. */
static cJSON *push_named(struct arena *arena, cJSON *array, const char *name)
{
    cJSON *item = json_push(array, json_new_object(arena));
    json_add_string(arena, item, "name", name);
    return item;
}

static cJSON *expand_fields(struct arena *arena, const cJSON *fields)
{
    cJSON *list = json_new_array(arena);
    JSON_FOR_EACH (field, fields) {
        cJSON *item = push_named(arena, list, field->string);
        struct span type = span_from_string(cJSON_GetStringValue(field));
        if (span_ends_with(type, "?"))
            json_add(json_add(item, "type", json_new_object(arena)), "option",
                     json_new_string_span(arena, (struct span){type.data, type.len - 1}));
        else
            json_add(item, "type", json_copy(arena, field));
    }
    return list;
}

static cJSON *expand_accounts(struct arena *arena, const char *accounts, const cJSON *addresses)
{
    cJSON *list = json_new_array(arena);
    for (struct span word, remainder = span_from_string(accounts);
         string_split(&word, &remainder, ' ');) {
        char *flags = arena_copy(arena, word);
        const char *name = strsep(&flags, ":");
        cJSON *account = push_named(arena, list, name);
        json_add_boolean(arena, account, "writable", flags && strchr(flags, 'w'));
        json_add_boolean(arena, account, "signer", flags && strchr(flags, 's'));
        json_add_boolean(arena, account, "optional", flags && strchr(flags, 'o'));
        json_add_string(arena, account, "address", json_get_string(addresses, name));
    }
    return list;
}

static void expand_instruction(struct arena *arena, cJSON *out, const cJSON *node,
                               const cJSON *file)
{
    cJSON *tag = json_add(out, "discriminator", json_copy(arena, json_get(node, "tag")));
    uint64_t tag_size;
    while (json_to_unsigned(&tag_size, json_get(file, "tagSize")) &&
           get_array_length(tag) < tag_size)
        json_push(tag, json_new_unsigned(arena, 0));
    if (json_get(node, "title"))
        json_push_string(arena, json_add(out, "docs", json_new_array(arena)),
                         json_get_string(node, "title"));
    json_add(
        out, "accounts",
        expand_accounts(arena, json_get_string(node, "accounts"), json_get(file, "addresses")));
    json_add(out, "args", expand_fields(arena, json_get(node, "args")));
}

static cJSON *expand_type(struct arena *arena, const cJSON *node)
{
    const cJSON *fields = json_get(node, "fields"), *variants = json_get(node, "variants");
    cJSON *body = json_copy_members(arena, node);
    json_add_string(arena, body, "kind", fields ? "struct" : variants ? "enum" : "type");
    if (fields)
        json_assign(json_get(body, "fields"), expand_fields(arena, fields));
    if (!variants)
        return body;
    cJSON *list = json_new_array(arena);
    JSON_FOR_EACH (variant, variants)
        json_add(push_named(arena, list, variant->string ? variant->string : variant->valuestring),
                 "fields", expand_fields(arena, variant));
    json_assign(json_get(body, "variants"), list);
    return body;
}

/* Adds the contents of the file `name` to `document`. Returns false if out of memory. */
static bool expand_file(struct arena *arena, cJSON *document, const char *name)
{
    const cJSON *file = json_parse_lenient(
        arena, embedded_find(arena_format(arena, "idl/native/%s.json", name)), nullptr);
    const char *base = json_get_string(file, "extends"),
               *account = json_get_string(file, "account");
    JSON_FOR_EACH (node, json_get(file, "instructions"))
        expand_instruction(
            arena, push_named(arena, json_get(document, "instructions"), node->string), node, file);
    JSON_FOR_EACH (node, json_get(file, "types"))
        json_add(push_named(arena, json_get(document, "types"), node->string), "type",
                 expand_type(arena, node));
    if (account)
        push_named(arena, json_add(document, "accounts", json_new_array(arena)), account);
    return file && (!base || expand_file(arena, document, base));
}

static const struct idl *compile_file(struct arena *arena, const char *name)
{
    /* The result is shared, so one call's timeout must not truncate it. */
    const atomic_int *saved_flag = interrupt_flag;
    interrupt_flag = nullptr;
    struct arena scratch = {};
    cJSON *document = json_new_object(&scratch);
    json_add(document, "instructions", json_new_array(&scratch));
    json_add(document, "types", json_new_array(&scratch));
    const struct idl *idl = expand_file(&scratch, document, name)
                                ? idl_compile_document(arena, document, DIALECT_NATIVE)
                                : nullptr;
    arena_free(&scratch);
    interrupt_flag = saved_flag;
    return idl;
}

const struct idl *native_get_idl(const struct pubkey *program)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct arena arena;
    struct native_program *native = programs;
    while (!pubkey_equal(native->address, program_is_memo(program) ? &memo_program : program))
        if (++native == programs + COUNT(programs))
            return nullptr;
    if (!native->idl) {
        pthread_mutex_lock(&mutex);
        if (!native->idl)
            native->idl = compile_file(&arena, native->file);
        pthread_mutex_unlock(&mutex);
    }
    return native->idl;
}

/* What a Shank IDL adds to Anchor's legacy format. Its extra types are in type.c. */
#include "idl/compiler.h"
#include "idl/error_path.h"

bool shank_is_document(const cJSON *document)
{
    return json_member_equals(json_get(document, "metadata"), "origin", "shank") ||
           json_get(json_get_first_child(json_get(document, "instructions")), "discriminant");
}

struct span shank_get_discriminator(struct idl_compiler *compiler, const cJSON *instruction)
{
    const cJSON *discriminant = json_get(instruction, "discriminant");
    struct span bytes = legacy_encode_constant(&compiler->scratch, json_get(discriminant, "type"),
                                               json_get(discriminant, "value"));
    if (bytes.len)
        bytes.data = memcpy(compiler_alloc(compiler, bytes.len), bytes.data, bytes.len);
    return bytes;
}

static bool has_item_named(const cJSON *list, const char *name)
{
    JSON_FOR_EACH (item, list)
        if (json_member_equals(item, "name", name))
            return true;
    return false;
}

static bool has_field_of_type(const cJSON *fields, const char *type_name)
{
    JSON_FOR_EACH (field, fields)
        if (json_member_equals(json_get(field, "type"), "defined", type_name))
            return true;
    return false;
}

static void prepend_discriminator(struct arena *arena, cJSON *fields)
{
    cJSON *list = json_new_array(arena), *discriminator = json_push(list, json_new_object(arena));
    json_add_string(arena, discriminator, "name", "discriminator");
    json_add_string(arena, discriminator, "type", "u64");
    JSON_FOR_EACH (field, fields)
        json_push(list, json_copy(arena, field));
    json_assign(fields, list);
}

/* Shank omits the types of other crates. These are from jito-bytemuck, which also puts 8 bytes
 * before an account's fields. Such an account has a fixed size, so one without them is rejected. */
static void define_pod_types(struct arena *arena, cJSON *document)
{
    static const struct {
        const char *name, *primitive;
    } pod_types[] = {{"PodBool", "bool"}, {"PodU16", "u16"}, {"PodU32", "u32"}, {"PodU64", "u64"},
                     {"PodU128", "u128"}, {"PodI16", "i16"}, {"PodI64", "i64"}};
    cJSON *types = json_get(document, "types");
    if (!types)
        types = json_add(document, "types", json_new_array(arena));
    for (size_t i = 0; cJSON_IsArray(types) && i < COUNT(pod_types); i++) {
        if (has_item_named(types, pod_types[i].name))
            continue;
        cJSON *definition = json_push(types, json_new_object(arena));
        json_add_string(arena, definition, "name", pod_types[i].name);
        cJSON *body = json_add(definition, "type", json_new_object(arena));
        json_add_string(arena, body, "kind", "alias");
        json_add_string(arena, body, "value", pod_types[i].primitive);
        JSON_FOR_EACH (account, json_get(document, "accounts")) {
            cJSON *fields = json_get(json_get(account, "type"), "fields");
            if (has_field_of_type(fields, pod_types[i].name) &&
                !has_item_named(fields, "discriminator"))
                prepend_discriminator(arena, fields);
        }
    }
}

void shank_convert(struct arena *arena, cJSON *document)
{
    static const char strategy[] = "legacyOptionalAccountsStrategy";
    define_pod_types(arena, document);
    JSON_FOR_EACH (instruction, json_get(document, "instructions"))
        JSON_FOR_EACH (account, json_get(instruction, "accounts")) {
            const char *description = json_get_string(account, "desc");
            if (description && !json_get(account, "docs"))
                json_push_string(arena, json_add(account, "docs", json_new_array(arena)),
                                 description);
            /* Before `isOptional`, omission was the default strategy. */
            if (json_get(account, "optional") && !json_get(instruction, strategy))
                json_add_boolean(arena, instruction, strategy,
                                 !json_get_boolean(instruction, "defaultOptionalAccounts"));
        }
}

/* Returns the variant of `keys` that represents the account type `name`, or nullptr. */
static const struct idl_field *find_key_variant(struct arena *arena, const struct idl_type *keys,
                                                const char *name)
{
    static const char *const suffixes[] = {"", "V1", "Record", "Account"};
    const struct idl_field *variant = nullptr;
    struct span text = span_from_string(name);
    for (size_t i = 0; !variant && i < COUNT(suffixes); i++)
        variant = field_find_by_name(
            keys, span_ends_with(text, suffixes[i])
                      ? (struct span){name, text.len - strlen(suffixes[i])}
                      : span_from_string(arena_format(arena, "%s%s", name, suffixes[i])));
    return variant;
}

void shank_infer_discriminators(struct idl_compiler *compiler, struct idl_entries *accounts)
{
    for (struct idl_entry *entry = accounts->list; entry < accounts->list + accounts->count;
         entry++) {
        const struct idl_type *type = entry->type;
        const struct idl_type *keys =
            type->kind == IDL_STRUCT && type->count ? type->fields->type : nullptr;
        if (entry->discriminator.len || !keys || keys->kind != IDL_ENUM)
            continue;
        const struct idl_field *variant = find_key_variant(&compiler->scratch, keys, entry->name);
        if (!variant)
            continue;
        char *tag = compiler_alloc(compiler, 1);
        *tag = (char)(variant - keys->fields);
        entry->discriminator = (struct span){tag, 1};
        entry->is_discriminator_a_field = true;
    }
}

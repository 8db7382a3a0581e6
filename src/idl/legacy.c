/* Converts an IDL from before Anchor 0.30 to the current format, in place. Names are preserved, and
 * the compiler rejects malformed parts. */
#include "base/sorted_index.h"
#include "base/string.h"
#include "idl/compiler.h"
#include "solana/byte_reader.h"
#include <ctype.h>
#include <sodium.h>

enum { DISCRIMINATOR_BYTES = 8 };

static cJSON *get_array(const cJSON *node, const char *name)
{
    cJSON *list = json_get(node, name);
    return cJSON_IsArray(list) ? list : nullptr;
}

static struct sorted_index index_by_name(struct arena *arena, const cJSON *array)
{
    struct sorted_index index = {};
    JSON_FOR_EACH (node, array)
        if (json_get_string(node, "name"))
            sorted_index_add(&index, arena, json_get_string(node, "name"), node);
    sorted_index_sort(&index);
    return index;
}

static cJSON *find_by_name(const struct sorted_index *index, const char *name)
{
    return name ? (cJSON *)sorted_index_find(index, name) : nullptr;
}

static cJSON *rename_member(cJSON *object, const char *from, const char *to)
{
    cJSON *member = json_get(object, from);
    if (member)
        member->string = (char *)to;
    return member;
}

static void set_member(cJSON *object, const char *name, cJSON *value)
{
    cJSON *member = json_get(object, name);
    if (member)
        json_assign(member, value);
    else
        json_add(object, name, value);
}

static cJSON *wrap_in_object(struct arena *arena, const char *name, const cJSON *value)
{
    cJSON *object = json_new_object(arena);
    json_assign(json_add(object, name, json_new_null(arena)), value);
    return object;
}

static cJSON *bytes_to_json(struct arena *arena, struct span bytes)
{
    cJSON *array = json_new_array(arena);
    struct buffer digits = {.arena = arena};
    for (size_t i = 0; i < bytes.len; i++, digits.len = 0) {
        buffer_append_unsigned(&digits, (uint8_t)bytes.data[i]);
        json_push(array, json_new_raw(arena, buffer_to_span(&digits)));
    }
    return array;
}

struct span legacy_compute_discriminator(struct idl_compiler *compiler, const char *name_prefix,
                                         const char *name)
{
    struct buffer text = {.arena = &compiler->scratch};
    bool is_function = strcmp(name_prefix, "global:") == 0;
    const char *module_end = strrchr(name, ':');
    name = module_end ? module_end + 1 : name;
    buffer_append_string(&text, name_prefix);
    for (const char *cursor = name; *cursor; cursor++) {
        if (is_function && cursor > name && isupper((unsigned char)*cursor))
            buffer_append_byte(&text, '_');
        buffer_append_byte(&text, is_function ? (char)tolower((unsigned char)*cursor) : *cursor);
    }
    uint8_t *digest = compiler_alloc(compiler, crypto_hash_sha256_BYTES);
    crypto_hash_sha256(digest, (const uint8_t *)text.data, text.len);
    return (struct span){(const char *)digest, DISCRIMINATOR_BYTES};
}

static void convert_type(struct arena *arena, cJSON *type)
{
    if (json_string_equals(type, "publicKey"))
        type->valuestring = "pubkey";
    if (!cJSON_IsObject(type) || json_get(type, "defined"))
        return;
    cJSON *pair = rename_member(type, "genericLenArray", "array");
    if (get_array_length(pair) == 2)
        json_assign(pair->child->next, wrap_in_object(arena, "generic", pair->child->next));
    cJSON *applied = rename_member(type, "definedWithTypeArgs", "defined");
    JSON_FOR_EACH (argument, rename_member(applied, "args", "generics")) {
        if (json_get(argument, "generic"))
            json_assign(argument, wrap_in_object(arena, "type", argument));
        convert_type(arena, json_get(argument, "type"));
    }
    convert_type(arena, json_get_first_child(json_get(type, "array")));
    convert_type(arena, json_get(json_get(type, "fixedSizeOption"), "inner"));
    JSON_FOR_EACH (form, type) {
        if (string_list_contains("option,coption,vec,hashSet,bTreeSet", form->string))
            convert_type(arena, form);
        else if (string_list_contains("tuple,hashMap,bTreeMap", form->string))
            JSON_FOR_EACH (item, form)
                convert_type(arena, item);
    }
}

static void convert_fields(struct arena *arena, const cJSON *fields)
{
    JSON_FOR_EACH (field, fields)
        convert_type(arena, json_get(field, "name") ? json_get(field, "type") : field);
}

static void convert_definition(struct arena *arena, cJSON *definition)
{
    cJSON *body = json_get(definition, "type");
    JSON_FOR_EACH (parameter, get_array(definition, "generics"))
        if (cJSON_IsString(parameter))
            json_assign(parameter, wrap_in_object(arena, "name", parameter));
    if (json_member_equals(body, "kind", "alias")) {
        json_get(body, "kind")->valuestring = "type";
        convert_type(arena, rename_member(body, "value", "alias"));
    }
    convert_fields(arena, get_array(body, "fields"));
    JSON_FOR_EACH (variant, get_array(body, "variants"))
        convert_fields(arena, get_array(variant, "fields"));
}

/* Seeds and relations keep Rust's spelling of names that are camelCase everywhere else. */
static void to_camel_case(cJSON *text)
{
    if (!cJSON_IsString(text))
        return;
    char *out = text->valuestring;
    bool starts_word = false;
    for (const char *cursor = out; *cursor; cursor++) {
        bool is_first = out == text->valuestring || out[-1] == '.';
        if (*cursor != '_')
            *out++ = starts_word && !is_first ? (char)toupper((unsigned char)*cursor) : *cursor;
        starts_word = *cursor == '_';
    }
    *out = '\0';
}

struct span legacy_encode_constant(struct arena *arena, const cJSON *type, const cJSON *value)
{
    static const char *const integers[] = {"u8", "u16", "u32", "u64"};
    struct buffer bytes = {.arena = arena};
    const char *name = cJSON_IsString(type) ? type->valuestring : "";
    int width = find_name_index(integers, COUNT(integers), name);
    struct pubkey key;
    uint64_t number;
    if (strcmp(name, "string") == 0 && cJSON_IsString(value))
        return json_get_bytes(arena, value->valuestring);
    if (strcmp(name, "publicKey") == 0 && pubkey_from_json(&key, value))
        buffer_append(&bytes, pubkey_to_span(&key));
    else if (width >= 0 && json_to_unsigned(&number, value) &&
             number >> 1 >> ((8 << width) - 1) == 0)
        buffer_append_le(&bytes, number, (size_t)1 << width);
    return (struct span){bytes.data, bytes.len};
}

static void convert_seed(struct arena *arena, cJSON *seed)
{
    to_camel_case(json_get(seed, "path"));
    cJSON *value = json_get(seed, "value");
    struct span bytes = legacy_encode_constant(arena, json_get(seed, "type"), value);
    if (bytes.data)
        json_assign(value, bytes_to_json(arena, bytes));
}

/* In a legacy IDL, an account lists the addresses that it stores. In the current format, each of
 * those accounts lists the account that stores it. */
static void invert_relations(struct arena *arena, const cJSON *accounts)
{
    struct sorted_index names = {};
    JSON_FOR_EACH (source, accounts) {
        const cJSON *relations = get_array(source, "holds");
        if (!relations || !json_get(source, "name"))
            continue;
        if (!names.count)
            names = index_by_name(arena, accounts);
        JSON_FOR_EACH (relation, relations) {
            to_camel_case(relation);
            cJSON *target = find_by_name(&names, cJSON_GetStringValue(relation));
            if (target && !get_array(target, "relations"))
                set_member(target, "relations", json_new_array(arena));
            if (target)
                json_assign(json_push(json_get(target, "relations"), json_new_null(arena)),
                            json_get(source, "name"));
        }
    }
}

static void convert_accounts(struct arena *arena, const cJSON *accounts)
{
    if (get_array_length(accounts) > IDL_MAX_ACCOUNTS)
        return;
    JSON_FOR_EACH (account, accounts) {
        if (rename_member(account, "isMut", "writable"))
            rename_member(account, "relations", "holds");
        rename_member(account, "isSigner", "signer");
        rename_member(account, "isOptional", "optional");
        cJSON *pda = json_get(account, "pda");
        JSON_FOR_EACH (seed, get_array(pda, "seeds"))
            convert_seed(arena, seed);
        convert_seed(arena, rename_member(pda, "programId", "program"));
        convert_accounts(arena, get_array(account, "accounts"));
    }
    invert_relations(arena, accounts);
}

/* Moves the inline definition of an account or event `entry` to `types`. */
static void move_definition(struct arena *arena, cJSON *types, cJSON *entry, bool is_event,
                            bool is_name_in_use)
{
    const char *name = json_get_string(entry, "name");
    if (!name || !json_get(entry, is_event ? "fields" : "type"))
        return;
    cJSON *definition = json_copy_members(arena, entry);
    if (is_event) {
        cJSON *body = wrap_in_object(arena, "fields", json_get(entry, "fields"));
        json_add_string(arena, body, "kind", "struct");
        set_member(definition, "type", body);
    }
    if (is_event || is_name_in_use) {
        char *unique_name = arena_format(arena, "%s (%s)", name, is_event ? "event" : "account");
        json_get(definition, "name")->valuestring = unique_name;
        set_member(entry, "definition", json_new_string(arena, unique_name));
    }
    json_push(types, definition);
}

void legacy_convert(struct arena *arena, cJSON *document)
{
    if (json_get(document, "name"))
        set_member(document, "metadata", json_copy_members(arena, document));
    if (!get_array(document, "types"))
        set_member(document, "types", json_new_array(arena));
    cJSON *types = json_get(document, "types");

    JSON_FOR_EACH (instruction, get_array(document, "instructions")) {
        convert_accounts(arena, get_array(instruction, "accounts"));
        convert_fields(arena, get_array(instruction, "args"));
    }
    struct sorted_index type_names = index_by_name(arena, types);
    JSON_FOR_EACH (account, get_array(document, "accounts"))
        move_definition(arena, types, account, false,
                        find_by_name(&type_names, json_get_string(account, "name")));
    JSON_FOR_EACH (event, get_array(document, "events"))
        move_definition(arena, types, event, true, false);
    JSON_FOR_EACH (definition, types)
        convert_definition(arena, definition);
}

/* Validates the IDL entries that tools reference, and compiles their Borsh types. */
#include "idl/sanitize.h"
#include "web3mcp/config_validator.h"
#include "web3mcp/metadata.h"
#include "json/write.h"

const struct idl_type *config_validator_find_primitive(const char *name)
{
    static const struct idl_type primitives[] = {
        {.kind = IDL_PUBKEY, .name = "pubkey", .is_fixed = true, .size = PUBKEY_BYTES},
        {.kind = IDL_BOOL, .name = "bool", .is_fixed = true, .size = 1},
        {.kind = IDL_UNSIGNED, .name = "u64", .is_fixed = true, .size = 8},
        {.kind = IDL_UNSIGNED, .name = "u32", .is_fixed = true, .size = 4},
        {.kind = IDL_UNSIGNED, .name = "u16", .is_fixed = true, .size = 2},
        {.kind = IDL_UNSIGNED, .name = "u8", .is_fixed = true, .size = 1},
    };
    const struct idl_type *type = primitives;
    while (type < primitives + COUNT(primitives) - 1 && strcmp(type->name, name) != 0)
        type++;
    return type;
}

static struct idl_field create_field(struct config_validator *validator,
                                     const struct name_index *names, const struct name_entry *field)
{
    const char *name =
        publisher_sanitize_field_name(validator->result_arena, names, field->name, field->index);
    struct buffer key = {.arena = validator->call->arena};
    json_write_string(&key, span_from_string(name));
    buffer_append_byte(&key, ':');
    return (struct idl_field){
        .name = name,
        .key = {arena_copy(validator->result_arena, buffer_to_span(&key)), key.len},
        .type = config_validator_find_primitive(json_get_string(field->node, "type")),
    };
}

static const struct config_layout *create_layout(struct config_validator *validator,
                                                 const struct name_entry *entry,
                                                 const struct name_index *fields)
{
    struct config_layout *layout = ARENA_NEW(validator->result_arena, struct config_layout, 1);
    struct idl_type *type = &layout->type;
    layout->name = sanitize_line(validator->result_arena, entry->name, PUBLISHER_NAME_BYTES);
    layout->discriminator =
        config_validator_copy_bytes(validator, json_get(entry->node, "discriminator"));
    *type = (struct idl_type){.kind = IDL_STRUCT, .is_fixed = true, .count = fields->count};
    type->fields = ARENA_NEW(validator->result_arena, struct idl_field, type->count);
    for (const struct name_entry *field = fields->list; field < fields->list + fields->count;
         field++) {
        type->fields[field->index] = create_field(validator, fields, field);
        type->size += type->fields[field->index].type->size;
    }
    return layout;
}

static const char *check_unique_names(struct config_validator *validator,
                                      const struct name_index *names, const char *list)
{
    const struct name_entry *duplicate = name_index_find_duplicate(names);
    return duplicate ? arena_format(validator->call->arena, "%s has the name %s twice", list,
                                    config_validator_quote(validator, duplicate->name))
                     : nullptr;
}

/* Hosts disagree on whether `isMut` applies, so reject it rather than guess an account's flags. */
static const char *check_legacy_flag(struct config_validator *validator, const cJSON *accounts)
{
    JSON_FOR_EACH (account, accounts) {
        const cJSON *flag = json_get(account, "isMut");
        if (flag && !cJSON_IsFalse(flag) && !cJSON_IsNull(flag) && !json_get(account, "writable"))
            return arena_format(
                validator->call->arena, "the account %s has the old flag isMut; use writable",
                config_validator_quote(validator, json_get_string(account, "name")));
    }
    return nullptr;
}

static const struct config_layout *reject_entry(struct config_validator *validator,
                                                const char *list, const struct name_entry *entry,
                                                const char *reason)
{
    REJECT(validator, "in idl.%s[%zu] (%s), %s", list, entry->index,
           config_validator_quote(validator, entry->name), reason);
    return nullptr;
}

const struct config_layout *config_validator_check_instruction(struct config_validator *validator,
                                                               struct name_entry *entry)
{
    if (entry->result)
        return entry->result;
    const char *reason =
        config_validator_check_schema(validator, CONFIG_SCHEMA_INSTRUCTION, entry->node);
    if (reason)
        return reject_entry(validator, "instructions", entry, reason);
    struct name_index accounts =
        name_index_create(validator->call->arena, json_get(entry->node, "accounts"));
    struct name_index args =
        name_index_create(validator->call->arena, json_get(entry->node, "args"));
    if ((reason = check_unique_names(validator, &accounts, "accounts")) ||
        (reason = check_unique_names(validator, &args, "args")) ||
        (reason = check_legacy_flag(validator, json_get(entry->node, "accounts"))))
        return reject_entry(validator, "instructions", entry, reason);
    return entry->result = create_layout(validator, entry, &args);
}

/* Web3MCP reads fields packed, which would yield wrong values from a struct with gaps. */
static bool has_padding(const cJSON *definition, const struct idl_type *type)
{
    if (!span_starts_with(span_from_string(json_get_string(definition, "serialization")),
                          "bytemuck") ||
        json_get_boolean(json_get(definition, "repr"), "packed"))
        return false;
    for (size_t i = 0, offset = 0; i < type->count; offset += type->fields[i++].type->size)
        if (type->fields[i].type->kind == IDL_UNSIGNED && offset % type->fields[i].type->size)
            return true;
    return false;
}

const struct config_layout *config_validator_check_account(struct config_validator *validator,
                                                           struct name_entry *entry)
{
    if (entry->result)
        return entry->result;
    const struct name_entry *definition = name_index_find(&validator->types, entry->name);
    const char *reason =
        config_validator_check_schema(validator, CONFIG_SCHEMA_ACCOUNT, entry->node);
    if (reason || !definition)
        return reject_entry(validator, "accounts", entry,
                            reason ? reason : "idl.types must have a struct of the same name");
    if ((reason = config_validator_check_schema(validator, CONFIG_SCHEMA_TYPE, definition->node)))
        return reject_entry(validator, "types", definition, reason);
    struct name_index fields = name_index_create(
        validator->call->arena, json_get(json_get(definition->node, "type"), "fields"));
    if ((reason = check_unique_names(validator, &fields, "type.fields")))
        return reject_entry(validator, "types", definition, reason);
    const struct config_layout *layout = create_layout(validator, entry, &fields);
    if (has_padding(definition->node, &layout->type))
        return reject_entry(
            validator, "types", definition,
            "the zero-copy struct has padding between fields, which Web3MCP cannot read");
    return entry->result = layout;
}

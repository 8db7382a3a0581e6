#include "base/encoding.h"
#include "base/string.h"
#include "idl/borsh.h"
#include "idl/native.h"
#include "idl/native_idl.h"
#include "solana/amount.h"
#include "solana/programs.h"
#include "json/write.h"

enum { NONCE_ACCOUNT_BYTES = 80 };

/* Replaces each {"variant": {}} in `value` with "variant". No native struct is empty. */
static void simplify_enums(struct arena *arena, cJSON *value)
{
    JSON_FOR_EACH (item, value)
        if (cJSON_IsObject(item) && cJSON_IsObject(item->child) && !item->child->child)
            json_assign(item, json_new_string(arena, item->child->string));
        else
            simplify_enums(arena, item);
}

static cJSON *decode_value(struct arena *arena, const struct idl_type *type, struct span *data)
{
    cJSON *value = borsh_decode_tree(&(struct call){.arena = arena}, type, data, "");
    simplify_enums(arena, value);
    return value;
}

static const struct idl_entry *find_instruction(const struct idl *idl,
                                                const struct instruction *instruction)
{
    /* Memo has no tag, and the Associated Token program treats empty data as its first. */
    bool has_implicit_tag =
        program_is_memo(&instruction->program) ||
        (!instruction->data.len && pubkey_equal(&instruction->program, &associated_token_program));
    return has_implicit_tag ? idl->instructions.list
                            : idl_find_entry_by_data(&idl->instructions, instruction->data);
}

/* Returns the title of `entry`, or else its name as words: "Set transfer fee". */
static const char *format_title(struct arena *arena, const struct idl_entry *entry)
{
    if (entry->docs)
        return entry->docs;
    struct buffer title = {.arena = arena};
    buffer_append_byte(&title, (char)toupper((unsigned char)*entry->name));
    for (const char *cursor = entry->name + 1; *cursor; cursor++) {
        if (isupper((unsigned char)*cursor))
            buffer_append_byte(&title, ' ');
        buffer_append_byte(&title, (char)tolower((unsigned char)*cursor));
    }
    return buffer_to_span(&title).data;
}

/* Adds `value`, the argument `field`, to `args`, with its unit. */
static void add_argument(cJSON *args, struct arena *arena, const struct idl_field *field,
                         const cJSON *value, enum name_style style)
{
    static const char *const token_amounts[] = {"amount", "fee", "maximumFee"};
    const char *text = cJSON_GetStringValue(value);
    char sol[AMOUNT_STRING_SIZE] = "";
    uint64_t lamports;
    if (strcmp(field->name, "lamports") == 0 &&
        string_to_unsigned(&lamports, span_from_string(text)))
        amount_format(sol, lamports, SOL_DECIMALS);
    bool is_display = style == NAME_STYLE_DISPLAY;
    if (is_display && *sol)
        json_add_string(arena, args, "amount", arena_format(arena, "%s SOL", sol));
    else if (is_display && find_name_index(token_amounts, COUNT(token_amounts), field->name) >= 0)
        json_add_string(arena, args, field->name, arena_format(arena, "%s base units", text));
    else if (is_display && field->type->kind == IDL_STRING)
        json_add_string(arena, args, field->name, json_print(arena, value).data);
    else
        json_add(args, field->name, json_copy(arena, value));
    if (!is_display && *sol)
        json_add_string(arena, args, "sol", sol);
}

/* Lists the names of the accounts whose positions are known. A run of optional sysvars is present
 * as a whole if its first account has the fixed address, which is what the Stake program checks. */
static cJSON *list_account_names(struct arena *arena, const struct idl_entry *entry,
                                 const struct instruction *instruction)
{
    cJSON *names = json_new_array(arena);
    size_t index = 0;
    bool is_present = true;
    for (size_t i = 0; i < entry->account_count; i++) {
        const struct idl_instruction_account *spec = &entry->accounts[i];
        if (!spec->is_optional || !spec->address) {
            if (spec->is_optional && !entry->accounts[entry->account_count - 1].is_optional)
                break;
            is_present = true;
        } else if (!i || !spec[-1].is_optional) {
            const struct pubkey *key =
                index < instruction->account_count ? &instruction->accounts[index].key : nullptr;
            if (key && pubkey_equal(key, &(struct pubkey){}))
                break;
            is_present = key && pubkey_equal(key, spec->address);
        }
        if (is_present)
            json_push_string(arena, names, spec->name);
        index += is_present;
    }
    return names;
}

/* Decodes the `items` of a token batch. Each takes the next `accountCount` of its accounts. */
static cJSON *decode_batch(struct arena *arena, const struct instruction *batch, const cJSON *items,
                           enum name_style style)
{
    cJSON *list = json_new_array(arena);
    JSON_FOR_EACH (item, items) {
        struct instruction inner = {.program = batch->program};
        const cJSON *account_count = json_get(item, "accountCount");
        /* The programs reject a nested batch. */
        bool is_valid =
            base64_decode(&inner.data, arena, span_from_string(json_get_string(item, "data"))) &&
            !span_starts_with(inner.data, "\xff");
        cJSON *decoded = is_valid ? native_decode_instruction(arena, &inner, style) : nullptr;
        json_add(json_push(list, decoded ? decoded : json_new_object(arena)), "accountCount",
                 json_copy(arena, account_count));
    }
    return list;
}

cJSON *native_decode_instruction(struct arena *arena, const struct instruction *instruction,
                                 enum name_style style)
{
    const struct idl *idl = native_get_idl(&instruction->program);
    const struct idl_entry *entry = idl ? find_instruction(idl, instruction) : nullptr;
    struct span data = instruction->data;
    if (entry && data.len)
        data = span_skip(data, entry->discriminator.len);
    const cJSON *values = entry ? decode_value(arena, entry->type, &data) : nullptr;
    if (!values)
        return nullptr;

    cJSON *decoded = json_new_object(arena);
    json_add_string(arena, decoded, "name",
                    style == NAME_STYLE_DISPLAY ? format_title(arena, entry) : entry->name);
    cJSON *args = json_add(decoded, "args", json_new_object(arena));
    const struct idl_field *field = entry->type->fields;
    JSON_FOR_EACH (value, values)
        if (strcmp(entry->name, "batch") == 0)
            json_add(args, value->string, decode_batch(arena, instruction, value, style));
        else
            add_argument(args, arena, field++, value, style);
    json_add(decoded, "accounts", list_account_names(arena, entry, instruction));
    if (data.len)
        json_add(decoded, "extraBytes", json_new_unsigned(arena, data.len));
    return decoded;
}

cJSON *native_decode_account(struct arena *arena, const struct pubkey *owner, struct span data)
{
    bool is_nonce = pubkey_equal(owner, &system_program) && data.len == NONCE_ACCOUNT_BYTES;
    const struct idl *idl =
        is_nonce || pubkey_equal(owner, &stake_program) ? native_get_idl(owner) : nullptr;
    cJSON *account = idl ? decode_value(arena, idl->accounts.list->type, &data) : nullptr;
    if (!account)
        return nullptr;
    json_add_string(arena, account, "type", idl->accounts.list->name);
    cJSON *state = json_get(account, "state");
    const cJSON *variant = json_get_first_child(state);
    JSON_FOR_EACH (field, variant)
        if (*field->string != '_')
            json_add(account, field->string, json_copy(arena, field));
    if (variant)
        json_assign(state, json_new_string(arena, variant->string));
    return account;
}

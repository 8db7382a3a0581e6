#include "solana/instruction.h"
#include "base/encoding.h"
#include "base/string.h"
#include "solana/transaction.h"

/* An instruction and an account meta each have three members. */
enum { MEMBER_COUNT = 3 };

static bool check_members(struct call *call, const char *name, const cJSON *node,
                          const char *const members[MEMBER_COUNT])
{
    if (!cJSON_IsObject(node))
        return call_fail(call, ERROR_INVALID, "%s must be an object with %s, %s and %s", name,
                         members[0], members[1], members[2]);
    JSON_FOR_EACH (member, node)
        if (find_name_index(members, MEMBER_COUNT, member->string) < 0)
            return call_fail(
                call, ERROR_INVALID, "%s accepts only %s, %s and %s, not \"%s\"", name, members[0],
                members[1], members[2],
                string_format_excerpt(call->arena, span_from_string(member->string), 40));
    return true;
}

static bool read_key(struct pubkey *out, struct call *call, const char *name, const cJSON *node,
                     const char *member)
{
    return pubkey_parse_argument(out, call, arena_format(call->arena, "%s.%s", name, member),
                                 span_from_string(json_get_string(node, member)));
}

static bool read_boolean(bool *out, struct call *call, const char *name, const cJSON *node,
                         const char *member)
{
    const cJSON *value = json_get(node, member);
    *out = cJSON_IsTrue(value);
    return cJSON_IsBool(value) ||
           call_fail(call, ERROR_INVALID, "%s.%s must be true or false", name, member);
}

static bool read_account_meta(struct account_meta *out, struct call *call, const char *name,
                              const cJSON *node)
{
    static const char *const members[] = {"pubkey", "isSigner", "isWritable"};
    return check_members(call, name, node, members) &&
           read_key(&out->key, call, name, node, "pubkey") &&
           read_boolean(&out->is_signer, call, name, node, "isSigner") &&
           read_boolean(&out->is_writable, call, name, node, "isWritable");
}

/* An empty Lua table is converted to an object, so that counts as an array. */
static bool is_array(const cJSON *node)
{
    return cJSON_IsArray(node) || (cJSON_IsObject(node) && !node->child);
}

bool instruction_from_json(struct instruction *out, struct call *call, const char *name,
                           const cJSON *node)
{
    static const char *const members[] = {"programId", "accounts", "data"};
    *out = (struct instruction){};
    if (!check_members(call, name, node, members) ||
        !read_key(&out->program, call, name, node, "programId"))
        return false;
    const cJSON *accounts = json_get(node, "accounts");
    if (!is_array(accounts))
        return call_fail(call, ERROR_INVALID, "%s.accounts must be an array", name);
    JSON_FOR_EACH (account, accounts) {
        const char *path = arena_format(call->arena, "%s.accounts[%zu]", name, out->account_count);
        if (!read_account_meta(&ARENA_PUSH(call->arena, out->accounts, out->account_count), call,
                               path, account))
            return false;
    }
    const char *data = json_get_string(node, "data");
    return (data && base64_decode(&out->data, call->arena, span_from_string(data))) ||
           call_fail(call, ERROR_INVALID, "%s.data must be base64, with its padding", name);
}

bool instructions_from_json(struct instruction **out, size_t *count, struct call *call,
                            const char *name, const cJSON *array)
{
    *out = nullptr;
    *count = 0;
    if (!is_array(array))
        return call_fail(call, ERROR_INVALID, "%s must be an array", name);
    JSON_FOR_EACH (node, array) {
        const char *path = arena_format(call->arena, "%s[%zu]", name, *count);
        if (!instruction_from_json(&ARENA_PUSH(call->arena, *out, *count), call, path, node))
            return false;
    }
    return true;
}

bool instruction_append_remaining_accounts(struct instruction *instruction, struct call *call,
                                           const cJSON *list)
{
    size_t first = instruction->account_count, count = (size_t)cJSON_GetArraySize(list);
    if (!list)
        return true;
    if (!is_array(list) || first + count > TRANSACTION_MAX_KEYS)
        return call_fail(call, ERROR_INVALID, "remainingAccounts must be an array of at most %zu",
                         first < TRANSACTION_MAX_KEYS ? TRANSACTION_MAX_KEYS - first : 0);
    struct account_meta *metas = ARENA_NEW(call->arena, struct account_meta, first + count);
    if (first)
        memcpy(metas, instruction->accounts, first * sizeof *metas);
    instruction->accounts = metas;
    JSON_FOR_EACH (item, list) {
        struct account_meta *meta = &metas[instruction->account_count];
        int member_count = 1 + !!json_get(item, "isSigner") + !!json_get(item, "isWritable");
        if (!pubkey_from_json(&meta->key, json_get(item, "pubkey")) ||
            !json_get_optional_boolean(&meta->is_signer, item, "isSigner") ||
            !json_get_optional_boolean(&meta->is_writable, item, "isWritable") ||
            member_count != cJSON_GetArraySize(item))
            return call_fail(
                call, ERROR_INVALID,
                "remainingAccounts[%zu] must be {pubkey, isSigner?, isWritable?}, with "
                "an address in base58",
                instruction->account_count - first);
        instruction->account_count++;
    }
    return true;
}

cJSON *instruction_to_json(struct arena *arena, const struct instruction *instruction)
{
    cJSON *node = json_new_object(arena);
    json_add(node, "programId", pubkey_to_json(arena, &instruction->program));
    cJSON *accounts = json_add(node, "accounts", json_new_array(arena));
    for (size_t i = 0; i < instruction->account_count; i++) {
        const struct account_meta *meta = &instruction->accounts[i];
        cJSON *account = json_push(accounts, json_new_object(arena));
        json_add(account, "pubkey", pubkey_to_json(arena, &meta->key));
        json_add_boolean(arena, account, "isSigner", meta->is_signer);
        json_add_boolean(arena, account, "isWritable", meta->is_writable);
    }
    json_add_string(arena, node, "data", base64_encode(arena, instruction->data));
    return node;
}

cJSON *instructions_to_json(struct arena *arena, const struct instruction *instructions,
                            size_t count)
{
    cJSON *array = json_new_array(arena);
    for (size_t i = 0; i < count; i++)
        json_push(array, instruction_to_json(arena, &instructions[i]));
    return array;
}

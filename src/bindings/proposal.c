/* The proposal module. Its drafts have no origin: the review derives from the instructions alone,
 * and labels a tool's note as unverified. */
#include "proposal/proposal.h"
#include "sandbox/options.h"
#include "solana/instruction.h"

enum { DEFAULT_LIST_LIMIT = 20 };

MAY_RAISE static int push_outcome(lua_State *L, bool ok, const struct span *json)
{
    if (!ok)
        return binding_raise(L);
    value_push_json(L, *json);
    return 1;
}

/* Pushes the table of this call's one-time keys, {address = seed}, which Lua cannot reach. */
MAY_RAISE static void push_seed_table(lua_State *L)
{
    luaL_getsubtable(L, LUA_REGISTRYINDEX, "proposal.seeds");
}

MAY_RAISE static int l_new_account(lua_State *L) /* new_account() -> address */
{
    struct one_time_key key = proposal_draft_generate_key(binding_check_io(L)->arena);
    push_seed_table(L);
    binding_set_string(L, key.address, key.seed);
    lua_pushstring(L, key.address);
    return 1;
}

/* Removes each seed from the table, so that a key belongs to one proposal. */
MAY_RAISE static cJSON *take_seeds(lua_State *L, struct arena *arena, const cJSON *addresses)
{
    cJSON *seeds = json_new_object(arena);
    if (addresses && !cJSON_IsArray(addresses) && !cJSON_IsObject(addresses))
        binding_fail(L, ERROR_INVALID, "newAccounts must be an array");
    push_seed_table(L);
    JSON_FOR_EACH (address, addresses) {
        if (!cJSON_IsString(address) || lua_getfield(L, -1, address->valuestring) != LUA_TSTRING)
            binding_fail(L, ERROR_INVALID,
                         "newAccounts[%d] must be an unused address from proposal.new_account()",
                         cJSON_GetArraySize(seeds));
        json_add_string(arena, seeds, address->valuestring, lua_tostring(L, -1));
        lua_pop(L, 1);
        binding_set_string(L, address->valuestring, nullptr);
    }
    lua_pop(L, 1);
    return seeds;
}

#define DRAFT_KEYS                                                                                 \
    "signer", "note", "ttl", "idempotencyKey", "lookupTables", "newAccounts", "priorityFee",       \
        "bounds", "deduplicateByArguments"

/* Reads the DRAFT_KEYS into `draft`, creates the proposal and pushes it. */
MAY_RAISE static int push_new_proposal(struct options options, struct call *call,
                                       struct proposal_draft *draft)
{
    lua_State *L = options.L;
    draft->signer = options_get_string(options, "signer");
    draft->note = options_get_string(options, "note");
    draft->lifetime_s = options_get_unsigned(options, "ttl", 1, 0);
    draft->lookup_tables = options_get_json(options, "lookupTables");
    draft->priority_fee = options_get_json(options, "priorityFee");
    draft->bounds = options_get_json(options, "bounds");
    draft->deduplicates_by_arguments =
        options_get_boolean(options, "deduplicateByArguments", false);
    draft->new_account_seeds = take_seeds(L, call->arena, options_get_json(options, "newAccounts"));
    struct span json;
    const char *key = options_get_string(options, "idempotencyKey");
    return push_outcome(L, proposal_create(&json, call, draft, key), &json);
}

MAY_RAISE static int l_create(lua_State *L) /* create{instructions or transaction} -> proposal */
{
    static const char *const names[] = {"instructions", "transaction", DRAFT_KEYS, nullptr};
    struct call *call = binding_check_io(L);
    struct options options = options_check(L, 1, names);
    struct proposal_draft draft = {.transaction = options_get_string(options, "transaction")};
    const cJSON *list = options_get_json(options, "instructions");
    struct instruction *instructions = nullptr;
    if (draft.transaction && list)
        return binding_fail(L, ERROR_INVALID, "Pass either instructions or transaction, not both");
    if (!draft.transaction && !instructions_from_json(&instructions, &draft.instruction_count, call,
                                                      "instructions", list))
        return binding_raise(L);
    draft.instructions = instructions;
    return push_new_proposal(options, call, &draft);
}

static bool read_groups(struct proposal_draft *draft, struct call *call, const cJSON *groups)
{
    struct instruction *instructions = nullptr, *group_instructions;
    size_t *sizes = nullptr, size;
    if (!cJSON_IsArray(groups) || !groups->child)
        return call_fail(call, ERROR_INVALID, "%s must be an array with at least one item",
                         draft->group_name);
    JSON_FOR_EACH (group, groups) {
        const char *name =
            arena_format(call->arena, "%s[%zu]", draft->group_name, draft->group_count);
        if (!instructions_from_json(&group_instructions, &size, call, name, group))
            return false;
        if (!size)
            return call_fail(call, ERROR_INVALID, "%s needs at least one instruction", name);
        ARENA_PUSH(call->arena, sizes, draft->group_count) = size;
        for (size_t i = 0; i < size; i++)
            ARENA_PUSH(call->arena, instructions, draft->instruction_count) = group_instructions[i];
    }
    draft->instructions = instructions;
    draft->group_sizes = sizes;
    return true;
}

MAY_RAISE static int l_create_batch(lua_State *L) /* create_batch{groups} -> proposal */
{
    static const char *const names[] = {"groups", "groupName", DRAFT_KEYS, nullptr};
    struct call *call = binding_check_io(L);
    struct options options = options_check(L, 1, names);
    const char *group_name = options_get_string(options, "groupName");
    struct proposal_draft draft = {.group_name = group_name ? group_name : "groups"};
    if (!read_groups(&draft, call, options_get_json(options, "groups")))
        return binding_raise(L);
    return push_new_proposal(options, call, &draft);
}

MAY_RAISE static int l_replay(lua_State *L) /* replay(idempotencyKey?) -> proposal or nil */
{
    const char *key = luaL_optstring(L, 1, nullptr);
    struct span json;
    bool ok = proposal_replay(&json, binding_check_io(L), key);
    return ok && !json.data ? 0 : push_outcome(L, ok, &json);
}

MAY_RAISE static int l_get(lua_State *L) /* get(id) -> proposal */
{
    struct span json;
    return push_outcome(L, proposal_get(&json, binding_check_io(L), binding_check_span(L, 1).data),
                        &json);
}

MAY_RAISE static int l_cancel(lua_State *L) /* cancel(id) -> proposal */
{
    struct span json;
    return push_outcome(
        L, proposal_cancel(&json, binding_check_io(L), binding_check_span(L, 1).data), &json);
}

MAY_RAISE static int l_list(lua_State *L) /* list{status?, limit?} -> proposals */
{
    static const char *const names[] = {"status", "limit", nullptr};
    struct call *call = binding_check_io(L);
    struct options options = options_check_optional(L, 1, names);
    const char *status = options_get_string(options, "status");
    uint64_t limit = options_get_unsigned(options, "limit", 1, DEFAULT_LIST_LIMIT);
    struct span json;
    return push_outcome(L, proposal_list(&json, call, status, limit), &json);
}

MAY_RAISE int module_proposal(lua_State *L)
{
    static const luaL_Reg functions[] = {{"create", l_create},
                                         {"create_batch", l_create_batch},
                                         {"new_account", l_new_account},
                                         {"replay", l_replay},
                                         {"get", l_get},
                                         {"cancel", l_cancel},
                                         {"list", l_list},
                                         {}};
    return binding_new_module(L, functions);
}

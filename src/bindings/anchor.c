/* The anchor module: any program that has an Anchor IDL. definitions/anchor.lua documents it. */
#include "anchor/anchor.h"
#include "bindings/support/json_builder.h"
#include "idl/notes.h"
#include "proposal/proposal.h"
#include "sandbox/options.h"

#define CALL_KEYS "programId", "instruction", "args", "accounts", "remainingAccounts", "signer"

static bool create_proposal(struct buffer *out, struct call *call, const cJSON *request)
{
    struct anchor_draft prepared = {};
    struct span json;
    const char *key = json_get_string(request, "idempotencyKey");
    if (!key && json_get(request, "idempotencyKey"))
        return call_fail(call, ERROR_INVALID, "idempotencyKey must be a string");
    if (!proposal_replay(&json, call, key) ||
        (!json.data && (!anchor_build_draft(&prepared, call, request) ||
                        !proposal_create(&json, call, &prepared.draft, key))))
        return false;
    buffer_append(out, (struct span){json.data, json.len - strlen("}")});
    if (prepared.is_discriminator_assumed)
        notes_write_assumed_discriminator(out);
    buffer_append_byte(out, '}');
    return true;
}

static const struct action {
    const char *name;
    anchor_action *run;
    const char *keys[15];
} actions[] = {
    /* lua/anchor.lua replaces `describe` with a function that formats this metadata. */
    {"describe", anchor_get_metadata, {"programId", "instruction", "account", "fingerprint"}},
    {"read", anchor_read, {"address", "programId", "account"}},
    {"accounts", anchor_accounts, {"programId", "account", "where", "limit", "offset"}},
    {"decode", anchor_decode, {"programId", "data", "account"}},
    {"instruction", anchor_instruction, {CALL_KEYS, "fingerprint"}},
    {"prepare",
     create_proposal,
     {CALL_KEYS, "fingerprint", "note", "idempotencyKey", "lookupTables", "newAccounts",
      "priorityFee", "bounds", "batch"}},
    /* lua/anchor.lua merges `innerEvents` into `events`, and adds the notice. */
    {"names", anchor_annotate, {"instructions", "inner", "logs", "error", "mints"}},
};

MAY_RAISE static int run_action(lua_State *L, void (*push)(lua_State *L, struct span json))
{
    const struct action *action = &actions[lua_tointeger(L, BINDING_UPVALUE)];
    struct call *call = binding_check_io(L);
    options_check(L, 1, action->keys);
    const cJSON *request = value_to_tree(L, 1, "the request", SECRETS_REJECT);
    struct buffer json = {.arena = call->arena};
    if (!action->run(&json, call, request))
        return binding_raise(L);
    push(L, buffer_to_span(&json));
    return 1;
}

MAY_RAISE static int l_run_action(lua_State *L) /* ACTION(request) -> result */
{
    return run_action(L, value_push_json);
}

MAY_RAISE static int l_relay(lua_State *L) /* relay.ACTION(request) -> result, as JSON to pass on */
{
    return run_action(L, value_push_exact);
}

MAY_RAISE static void push_actions(lua_State *L, lua_CFunction function)
{
    lua_createtable(L, 0, COUNT(actions) + 1);
    for (size_t i = 0; i < COUNT(actions); i++) {
        lua_pushinteger(L, (lua_Integer)i);
        binding_push_with(L, function);
        lua_setfield(L, -2, actions[i].name);
    }
}

MAY_RAISE int module_anchor(lua_State *L)
{
    push_actions(L, l_run_action);
    push_actions(L, l_relay);
    lua_setfield(L, -2, "relay");
    lua_newtable(L);
    json_builder_add_functions(L);
    binding_set_string(L, "ASSUMED_DISCRIMINATOR_NOTE", NOTE_ASSUMED_DISCRIMINATOR);
    binding_set_string(L, "PUBKEY_PATTERN", PUBKEY_PATTERN);
    lua_setfield(L, -2, "primitives");
    return 1;
}

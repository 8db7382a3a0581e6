/* The web3mcp module: the tools that a program publishes on the chain. */
#include "web3mcp/web3mcp.h"
#include "bindings/support/json_builder.h"
#include "proposal/proposal.h"
#include "sandbox/options.h"

#define REQUEST_KEYS "programId", "tool", "args", "signer", "fingerprint"

MAY_RAISE static int l_get_config(lua_State *L) /* get_config(programId) -> config */
{
    const cJSON *config = web3mcp_get_config(binding_check_io(L), binding_check_span(L, 1));
    if (!config)
        return binding_raise(L);
    value_push(L, config);
    return 1;
}

MAY_RAISE static struct web3mcp_request read_request(struct options options)
{
    return (struct web3mcp_request){
        .program_id = options_require_span(options, "programId"),
        .tool = options_require_span(options, "tool"),
        .signer = options_get_span(options, "signer"),
        .fingerprint = options_get_span(options, "fingerprint"),
        .args = options_get_json(options, "args"),
    };
}

MAY_RAISE static int l_read(lua_State *L) /* read(request) -> account */
{
    struct call *call = binding_check_io(L);
    struct web3mcp_request request =
        read_request(options_check(L, 1, (const char *const[]){REQUEST_KEYS, nullptr}));
    struct span json;
    if (!web3mcp_read(&json, call, &request))
        return binding_raise(L);
    value_push_json(L, json);
    return 1;
}

MAY_RAISE static int l_prepare(lua_State *L) /* prepare(request) -> proposal */
{
    static const char *const names[] = {REQUEST_KEYS, "idempotencyKey", nullptr};
    struct call *call = binding_check_io(L);
    struct options options = options_check(L, 1, names);
    struct web3mcp_request request = read_request(options);
    const char *key = options_get_string(options, "idempotencyKey");
    struct proposal_draft draft;
    struct span json;
    if (!proposal_replay(&json, call, key) ||
        (!json.data && (!web3mcp_build_draft(&draft, call, &request) ||
                        !proposal_create(&json, call, &draft, key))))
        return binding_raise(L);
    value_push_json(L, json);
    return 1;
}

MAY_RAISE int module_web3mcp(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"get_config", l_get_config}, {"read", l_read}, {"prepare", l_prepare}, {}};
    binding_new_module(L, functions);
    json_builder_add_functions(L);
    return 1;
}

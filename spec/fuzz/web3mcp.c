/* Fuzzes a Web3MCP config, as a payload or as account data, and exercises each tool of a valid
 * config. */
#include "support/values.h"
#include "web3mcp/resolve.h"

#define KEY "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"

static void assert_strings_printable(const cJSON *node)
{
    if (cJSON_IsString(node) && *node->valuestring)
        fuzz_assert_printable(node->valuestring);
    JSON_FOR_EACH (child, node)
        assert_strings_printable(child);
}

static const cJSON *build_arguments(struct arena *arena, const struct config_tool *tool)
{
    cJSON *args = json_new_object(arena);
    for (size_t i = 0; i < tool->input_count; i++) {
        enum idl_kind kind = tool->inputs[i].type->kind;
        json_add(args, tool->inputs[i].display_name,
                 kind == IDL_BOOL ? json_new_boolean(arena, true)
                                  : json_new_string_span(
                                        arena, span_from_string(kind == IDL_PUBKEY ? KEY : "7")));
    }
    return args;
}

static void exercise_tool(struct call *call, const struct config *config,
                          const struct config_tool *tool)
{
    static const char zeros[512];
    struct discovery found = {.program = config->program, .program_id = KEY, .config = config};
    struct web3mcp_request request = {.tool = span_from_string(tool->name),
                                      .args = build_arguments(call->arena, tool),
                                      .signer = SPAN(KEY)};
    struct resolved_call resolved;
    EXPECT(resolved_call_create(&resolved, call, &found, &request, tool->is_read) &&
           resolved.tool == tool);
    EXPECT(tool->layout->discriminator.len == DISCRIMINATOR_BYTES);
    fuzz_decode(call, &tool->layout->type, (struct span){zeros, sizeof zeros});
    assert_strings_printable(tool->metadata);
}

void fuzz_run_input(struct call *call, struct span input)
{
    const struct config *config = config_is_account(input)
                                      ? config_from_account(call->arena, call, input)
                                      : config_from_payload(call->arena, call, input);
    if (!config) {
        fuzz_assert_printable(call->error.message);
        return;
    }
    assert_strings_printable(config->errors);
    for (size_t i = 0; i < config->tool_count; i++)
        exercise_tool(call, config, &config->tools[i]);
}

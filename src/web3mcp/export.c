/* Exports a validated config as JSON, with its text sanitized, for bindings/lua/web3mcp.lua. */
#include "idl/sanitize.h"
#include "web3mcp/discovery.h"
#include "web3mcp/metadata.h"
#include "web3mcp/web3mcp.h"

static cJSON *input_to_json(struct arena *arena, const struct config_input *input)
{
    enum idl_kind kind = input->type->kind;
    cJSON *out = json_new_object(arena);
    json_add_string(arena, out, "name", input->display_name);
    if (strcmp(input->name, input->display_name) != 0)
        json_add_string(arena, out, "publishedName",
                        sanitize_line(arena, input->name, PUBLISHER_NAME_BYTES));
    json_add_string(arena, out, "description", input->description);
    if (kind != IDL_BOOL)
        json_add_string(arena, out, "pattern", kind == IDL_PUBKEY ? PUBKEY_PATTERN : U64_PATTERN);
    return out;
}

static cJSON *tool_to_json(struct arena *arena, const struct config_tool *tool)
{
    cJSON *out = json_new_object(arena);
    json_add_string(arena, out, "name", tool->name);
    json_add_boolean(arena, out, "isRead", tool->is_read);
    json_add_boolean(arena, out, "needsSigner", tool->needs_signer);
    json_add(out, "metadata", json_copy(arena, tool->metadata));
    cJSON *inputs = json_add(out, "inputs", json_new_array(arena));
    for (size_t i = 0; i < tool->input_count; i++)
        json_push(inputs, input_to_json(arena, &tool->inputs[i]));
    return out;
}

static cJSON *config_to_json(struct arena *arena, const struct discovery *discovery)
{
    const struct config *config = discovery->config;
    cJSON *out = json_new_object(arena);
    json_add_string(arena, out, "programId", discovery->program_id);
    json_add_string(arena, out, "cluster", discovery->cluster.name);
    json_add_string(arena, out, "fingerprint", discovery->fingerprint);
    json_add_string(arena, out, "version", config->version);
    json_add_string(arena, out, "programName", config->program_name);
    json_add_string(arena, out, "programVersion", config->program_version);
    cJSON *tools = json_add(out, "tools", json_new_array(arena));
    for (size_t i = 0; i < config->tool_count; i++)
        json_push(tools, tool_to_json(arena, &config->tools[i]));
    return out;
}

const cJSON *web3mcp_get_config(struct call *call, struct span program_id)
{
    struct discovery discovery;
    bool ok = discovery_begin(&discovery, call, program_id) && discovery_reload(&discovery, call);
    const cJSON *config = ok ? config_to_json(call->arena, &discovery) : nullptr;
    discovery_end(&discovery);
    return config;
}

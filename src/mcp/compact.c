#include "mcp/compact.h"
#include "base/embedded.h"
#include "base/string.h"
#include "mcp/search.h"
#include "mcp/tool_names.h"
#include "sandbox/dispatcher.h"
#include "tool/authorization.h"
#include "tool/invoke.h"
#include "tool/listing.h"
#include "tool/schemas.h"
#include <stdlib.h>

enum meta_tool { SEARCH, DESCRIBE, CALL_READ, CALL_WRITE, META_TOOL_COUNT };

static const char *const meta_tool_names[META_TOOL_COUNT] = {"search_tools", "describe_tool",
                                                             "call_read_tool", "call_write_tool"};
static struct tool *meta_tools[META_TOOL_COUNT];

static void create_meta_tools()
{
    for (int i = 0; i < META_TOOL_COUNT; i++) {
        struct tool *meta_tool = meta_tools[i] = tool_new(meta_tool_names[i]);
        struct span definitions =
            json_find_member(embedded_find("mcp/compact.schema.json"), "$defs");
        cJSON *input = json_parse_lenient(&meta_tool->arena,
                                          json_find_member(definitions, meta_tool->name), nullptr);
        meta_tool->description = json_get_string(input, "description");
        meta_tool->permissions.effect = i == CALL_WRITE ? EFFECT_WRITE : EFFECT_READ;
        json_remove_member(input, "description");
        if (!input || tool_set_schemas(meta_tool, input, nullptr).message)
            abort();
    }
}

static const struct tool *get_meta_tool(int index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_meta_tools);
    return meta_tools[index];
}

void compact_write_tools(struct buffer *out, const struct snapshot *snapshot,
                         const struct caller *caller)
{
    bool can_write = false;
    for (size_t i = 0; i < snapshot->count && !can_write; i++)
        can_write = snapshot->tools[i]->permissions.effect != EFFECT_READ &&
                    authorization_can_list(caller, snapshot->tools[i]);
    for (int i = 0; i < (can_write ? META_TOOL_COUNT : CALL_WRITE); i++)
        mcp_write_tool(out, get_meta_tool(i));
}

bool compact_has_tool(const char *name)
{
    return find_name_index(meta_tool_names, META_TOOL_COUNT, name) >= 0;
}

static bool describe_tool(struct span *json, struct call *call, const char *name)
{
    const struct tool *tool = snapshot_find(call->dispatcher->snapshot, name);
    if (!tool)
        return call_fail(call, ERROR_UNKNOWN_TOOL, "Unknown MCP tool: %s; find one with %s",
                         string_format_excerpt(call->arena, span_from_string(name), 200),
                         meta_tool_names[SEARCH]);
    if (!authorization_check_call(call, tool))
        return false;
    struct buffer out = {.arena = call->arena};
    listing_write_tool(&out, tool, tool->mcp_name);
    mcp_rewrite_tool_names(&out, 0, call->dispatcher->snapshot);
    *json = buffer_to_span(&out);
    return true;
}

static bool search_tools(struct span *json, struct call *call, const char *query)
{
    if (!search_find_tools(json, call, call->dispatcher->snapshot, query, SEARCH_MCP_NAMES))
        return false;
    struct buffer out = {.arena = call->arena};
    buffer_append(&out, *json);
    mcp_rewrite_tool_names(&out, 0, call->dispatcher->snapshot);
    *json = buffer_to_span(&out);
    return true;
}

/* Clients may auto-approve call_read_tool, so apply a read-only filter to `name` and to its nested
 * calls. */
static bool call_read_tool(struct mcp_outcome *outcome, struct call *call, const char *name,
                           cJSON *args)
{
    const struct caller *caller = call->caller;
    const struct tool *tool = outcome->tool;
    if (tool && tool->permissions.effect != EFFECT_READ && authorization_can_list(caller, tool))
        return call_fail(call, ERROR_FORBIDDEN, "%s is not a read tool; call it with %s",
                         tool->mcp_name, meta_tool_names[CALL_WRITE]);
    struct caller reader = *caller;
    reader.filter = &(struct tool_filter){.read_only = true, .parent = caller->filter};
    call->caller = &reader;
    bool ok = tool_invoke(&outcome->result, call, name, args, DEFAULT_MCP_TIMEOUT_S);
    call->caller = caller;
    return ok;
}

bool compact_call(struct mcp_outcome *outcome, struct call *call, const char *name, cJSON *args)
{
    const char *error_message;
    int meta_tool = find_name_index(meta_tool_names, META_TOOL_COUNT, name);
    if (meta_tool < 0)
        return call_fail(call, ERROR_UNKNOWN_TOOL,
                         "Unknown MCP tool: %s; here tools are called through %s and %s",
                         string_format_excerpt(call->arena, span_from_string(name), 200),
                         meta_tool_names[CALL_READ], meta_tool_names[CALL_WRITE]);
    if (!args || cJSON_IsNull(args))
        args = json_new_object(call->arena);
    if (!schema_check_arguments(get_meta_tool(meta_tool)->input, call->arena, args,
                                BLANKS_ARE_ABSENT, &error_message))
        return call_fail(call, ERROR_INVALID, "%s", error_message);
    if (meta_tool == SEARCH)
        return search_tools(&outcome->result.json, call, json_get_string(args, "query"));
    const char *target = json_get_string(args, "name");
    if (meta_tool == DESCRIBE)
        return describe_tool(&outcome->result.json, call, target);
    outcome->tool = snapshot_find(call->dispatcher->snapshot, target);
    args = json_get(args, "arguments");
    return meta_tool == CALL_READ
               ? call_read_tool(outcome, call, target, args)
               : tool_invoke(&outcome->result, call, target, args, DEFAULT_MCP_TIMEOUT_S);
}

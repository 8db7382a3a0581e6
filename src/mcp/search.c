#include "mcp/search.h"
#include "tool/authorization.h"
#include "tool/embedded_script.h"

/* Appends each string of each `enum` under `node`, after a space. The enum of an array's items is
 * omitted: it lists values, such as an agent's allowed intents, and selects no action. */
static void append_enum_values(struct buffer *out, const cJSON *node)
{
    if (json_get(json_get(node, "items"), "enum"))
        return;
    bool is_enum = cJSON_IsArray(node) && node->string && strcmp(node->string, "enum") == 0;
    JSON_FOR_EACH (child, node) {
        if (is_enum && cJSON_IsString(child))
            buffer_append_format(out, " %s", child->valuestring);
        else
            append_enum_values(out, child);
    }
}

bool search_find_tools(struct span *json, struct call *call, const struct snapshot *snapshot,
                       const char *query, enum search_names names)
{
    static struct embedded_script search = {.path = "mcp/search.lua"};
    struct arena *arena = call->arena;
    cJSON *args = json_new_object(arena), *entries = json_add(args, "tools", json_new_array(arena));
    json_add_string(arena, args, "query", query);
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct tool *tool = snapshot->tools[i];
        if (!authorization_can_list(call->caller, tool))
            continue;
        struct buffer choices = {.arena = arena};
        append_enum_values(&choices, json_parse_lenient(arena, tool->input_json, nullptr));
        cJSON *entry = json_push(entries, json_new_object(arena));
        json_add_string(arena, entry, "name",
                        names == SEARCH_MCP_NAMES ? tool->mcp_name : tool->name);
        json_add_string(arena, entry, "effect", effect_names[tool->permissions.effect]);
        json_add_string(arena, entry, "description", tool->description);
        json_add_string(arena, entry, "dottedName", tool->name);
        json_add(entry, "choices", json_new_string_span(arena, buffer_to_span(&choices)));
    }
    return embedded_script_run(json, call, &search, args);
}

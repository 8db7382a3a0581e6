#include "tool/loader/provider.h"
#include "tool/embedded_script.h"
#include "tool/schemas.h"

enum tool_kind provider_get_kind(const char *name)
{
    return span_starts_with(span_from_string(name), "_prompts.")     ? KIND_PROMPT
           : span_starts_with(span_from_string(name), "_resources.") ? KIND_RESOURCE
                                                                     : KIND_TOOL;
}

struct tool_error provider_apply_fields(struct tool *provider, struct arena *scratch,
                                        const cJSON *fields)
{
    static struct embedded_script rules = {.path = "tool/loader/provider.lua"};
    struct arena *arena = &provider->arena;
    struct call call = {.arena = scratch};
    struct span json;
    cJSON *args = json_new_object(scratch);
    json_add_boolean(scratch, args, "isPrompt", provider->kind == KIND_PROMPT);
    json_add_string(scratch, args, "name",
                    provider->mcp_name + strcspn(provider->name, ".") + strlen("."));
    json_add(args, "fields", json_copy(scratch, fields));
    if (!embedded_script_run(&json, &call, &rules, args))
        return (struct tool_error){.message = call.error.message};
    cJSON *definition = json_parse_lenient(arena, json, nullptr);
    if (!definition)
        return (struct tool_error){.message = "it exceeded the memory limit (SOLUA_MEMORY_BYTES)"};
    if (json_get(definition, "error"))
        return (struct tool_error){json_get_string(definition, "field"),
                                   json_get_string(definition, "error")};
    provider->definition = definition;
    provider->description = json_get_string(json_get(definition, "listing"), "description");
    provider->permissions.effect = EFFECT_READ;
    provider->permissions.settings = json_new_object(arena);
    provider->script.is_indirect_io_only = true;
    cJSON *input = json_get(definition, "input");
    json_remove(definition, input);
    return tool_set_schemas(provider, input, nullptr);
}

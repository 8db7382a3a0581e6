#include "tool/forward.h"
#include "sandbox/dispatcher.h"
#include "tool/schemas.h"
#include "json/write.h"

struct forward {
    const char *genesis_hash;
    const cJSON *definition;
};

struct tool *forward_new(const char **error_message, struct arena *arena, const char *as,
                         const char *genesis_hash, const cJSON *definition)
{
    struct tool *tool =
        tool_new(arena_format(arena, "%s.%s", as, json_get_string(definition, "name")));
    cJSON *definition_copy = json_copy(&tool->arena, definition);
    tool->forward = ARENA_NEW(&tool->arena, struct forward, 1);
    *tool->forward =
        (struct forward){arena_copy(&tool->arena, span_from_string(genesis_hash)), definition_copy};
    tool->description = json_get_string(definition_copy, "description");
    tool->path = "(registered)";
    tool->script.id = script_new_id();
    tool->permissions.effect =
        json_member_equals(definition_copy, "effect", "read") ? EFFECT_READ : EFFECT_WRITE;
    digest_format(tool->digest, json_print(arena, definition_copy));
    if (!(*error_message =
              tool_set_schemas(tool, json_get(definition_copy, "inputSchema"), nullptr).message))
        return tool;
    *error_message = arena_copy(arena, span_from_string(*error_message));
    tool_release(tool);
    return nullptr;
}

bool forward_run(struct tool_result *result, struct call *call, const struct tool *tool,
                 const cJSON *args)
{
    const cJSON *definition = tool->forward->definition, *lift = json_get(definition, "lift");
    const char *into = json_get_string(definition, "into");
    if (!registration_check_cluster(call, tool->name, tool->forward->genesis_hash))
        return false;

    cJSON *target_args = json_copy(call->arena, json_get(definition, "fixed"));
    cJSON *nested_args =
        into ? json_add(target_args, into, json_new_object(call->arena)) : target_args;
    JSON_FOR_EACH (argument, args) {
        const char *lifted = json_get_string(lift, argument->string);
        const char *name = lifted ? lifted : argument->string;
        cJSON *destination = lifted ? target_args : nested_args;
        if (destination == target_args && json_get(target_args, name))
            return call_fail(call, ERROR_INVALID, "%s is fixed for %s; omit it", name, tool->name);
        json_add(destination, name, json_copy(call->arena, argument));
    }
    return call->dispatcher->invoke(&result->json, call, json_get_string(definition, "target"),
                                    target_args);
}

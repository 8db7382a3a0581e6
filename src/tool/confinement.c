#include "tool/confinement.h"
#include "gateway/scope.h"

static const cJSON *get_rule(const struct call *call, const struct tool *tool)
{
    return caller_is_scoped(call->caller) && cJSON_IsObject(tool->scope) ? tool->scope : nullptr;
}

bool confinement_check_arguments(struct pagination *page, struct call *call,
                                 const struct tool *tool, cJSON *args)
{
    const cJSON *rule = get_rule(call, tool);
    if (!rule)
        return true;
    bool is_filtered = json_get(rule, "filter");
    for (enum scope_entity entity = 0; entity < SCOPE_ENTITY_COUNT; entity++) {
        const char *name = json_get_string(rule, scope_entity_names[entity]);
        /* An absent argument may mean "all", which only a filter makes safe. */
        if (name && (json_get(args, name) || !is_filtered) &&
            !scope_check_entity(call, entity, json_get_string(args, name)))
            return false;
    }
    return !is_filtered || !tool->route || !tool->route->paged ||
           pagination_extract(page, call, args);
}

bool confinement_filter_result(struct span *json, struct call *call, const struct tool *tool,
                               const struct pagination *page)
{
    const cJSON *filter = json_get(get_rule(call, tool), "filter");
    if (!filter)
        return true;
    if (!scope_filter_list(json, call, json_get_string(filter, "wallet"),
                           json_get_string(filter, "agent")))
        return false;
    *json = pagination_slice(page, call->arena, *json);
    return true;
}

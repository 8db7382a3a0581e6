#include "tool/lint.h"
#include "base/string.h"
#include "schema/schema.h"
#include "tool/embedded_script.h"

/* Adds to each object under `node` a list of its members, with their order and portability, which a
 * Lua table lacks. The list's key is invalid UTF-8, so it equals no member name. */
static void annotate_members(struct arena *arena, cJSON *node)
{
    for (cJSON *child = node ? node->child : nullptr; child; child = child->next)
        annotate_members(arena, child);
    if (!cJSON_IsObject(node))
        return;
    cJSON *members = json_new_array(arena);
    JSON_FOR_EACH (member, node) {
        cJSON *entry = json_new_object(arena);
        json_add_string(arena, entry, "name", member->string);
        if (!schema_keyword_is_portable(member))
            json_add_string(arena, entry, "unportableLabel",
                            string_format_excerpt(arena, span_from_string(member->string), 60));
        json_push(members, entry);
    }
    json_add(node, "\xFF", members);
}

const cJSON *lint_find_warnings(struct call *call, const char *name, struct span input_json)
{
    static struct embedded_script rules = {.path = "tool/lint.lua"};
    struct arena *arena = call->arena;
    struct span result;
    cJSON *args = json_new_object(arena), *input = json_parse_lenient(arena, input_json, nullptr);
    annotate_members(arena, input);
    json_add_string(arena, args, "name", name);
    json_add(args, "input", input ? input : json_new_object(arena));
    return embedded_script_run(&result, call, &rules, args)
               ? json_parse_lenient(arena, result, nullptr)
               : nullptr;
}

#include "tool/schemas.h"
#include "gateway/pagination.h"
#include "net/route.h"
#include "json/write.h"

static const char *compile_schema(struct schema **schema, struct span *public_json,
                                  struct span *portable_json, struct tool *tool, const char *field,
                                  const cJSON *document)
{
    struct schema_compile_error error;
    if (!(*schema = schema_compile(&tool->arena, document, &error)))
        return arena_format(&tool->arena, "%s: %s", field, error.message);
    struct arena scratch = {};
    const cJSON *listing = schema_build_public(&scratch, document);
    *public_json = json_print(&scratch, listing);
    public_json->data = arena_copy(&tool->arena, *public_json);
    *portable_json = json_print(&scratch, schema_build_portable(&scratch, listing));
    portable_json->data = arena_copy(&tool->arena, *portable_json);
    arena_free(&scratch);
    return nullptr;
}

static const char *check_http_route_arguments(struct tool *tool, const cJSON *properties)
{
    const struct http_route *route = tool->http_route;
    for (size_t i = 0; i <= route->parameter_count; i++) {
        const char *name =
            i < route->parameter_count ? route->parameters[i].argument : route->body_argument;
        if (name && !json_get(properties, name))
            return arena_format(&tool->arena, "run: the route takes {%s}, which input lacks", name);
    }
    return nullptr;
}

/* Returns an error message if the tool's route has a parameter that `input` cannot accept. */
static const char *check_route_arguments(struct tool *tool, const cJSON *input)
{
    if (!cJSON_IsFalse(json_get(input, "additionalProperties")))
        return nullptr;
    if (!tool->route)
        return tool->http_route ? check_http_route_arguments(tool, json_get(input, "properties"))
                                : nullptr;
    for (struct span text, name, remainder = span_from_string(tool->route->path);
         gateway_route_next_part(&text, &name, &remainder);)
        if (name.data && !json_get(json_get(input, "properties"), arena_copy(&tool->arena, name)))
            return arena_format(&tool->arena, "run: the route takes {%.*s}, which input lacks",
                                SPAN_ARG(name));
    return nullptr;
}

struct tool_error tool_set_schemas(struct tool *tool, cJSON *input, cJSON *output)
{
    struct arena *arena = &tool->arena;
    if (!input) {
        input = json_new_object(arena);
        json_add_boolean(arena, input, "additionalProperties", false);
    }
    /* Clients reject a tool whose input lacks either of these. */
    if (!json_get(input, "type"))
        json_add_string(arena, input, "type", "object");
    if (!json_get(input, "properties"))
        json_add(input, "properties", json_new_object(arena));
    if (!json_member_equals(input, "type", "object"))
        return (struct tool_error){"input",
                                   "input: it must describe an object, as s.object { ... } does"};
    if (tool->route && tool->route->paged)
        pagination_add_to_schema(arena, input);
    const char *error_message = compile_schema(&tool->input, &tool->input_json,
                                               &tool->portable_input, tool, "input", input);
    if (error_message)
        return (struct tool_error){"input", error_message};
    /* A server that lists this keyword must compare each Mcp-Param header with its argument. */
    if (strstr(tool->input_json.data, "\"x-mcp-header\":\""))
        return (struct tool_error){"input", "input: x-mcp-header is not supported; remove it"};
    if (output)
        error_message = compile_schema(&tool->output, &tool->output_json, &tool->portable_output,
                                       tool, "output", output);
    if (error_message)
        return (struct tool_error){"output", error_message};
    return (struct tool_error){"run", check_route_arguments(tool, input)};
}

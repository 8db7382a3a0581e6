/* Compiles an http.route, and binds it to a tool's hosts. */
#include "base/string.h"
#include "base/suggestion.h"
#include "net/route.h"
#include "net/url.h"

static const char *const location_options[LOCATION_COUNT] = {"path", "query", "headers", "cookies",
                                                             "fields"};
static const char *const style_names[STYLE_COUNT] = {
    "",           "simple", "label", "matrix", "form", "spaceDelimited", "pipeDelimited",
    "deepObject", "json"};
static const char *const styles_by_location[LOCATION_COUNT] = {
    [LOCATION_PATH] = "simple,label,matrix,json",
    [LOCATION_QUERY] = "form,spaceDelimited,pipeDelimited,deepObject,json",
    [LOCATION_HEADER] = "simple,json",
    [LOCATION_COOKIE] = "form,json",
    [LOCATION_BODY] = "form,spaceDelimited,pipeDelimited,deepObject,json",
};

const char *http_find_method(struct span method)
{
    static const char *const methods[] = {"GET",    "POST", "PUT",    "PATCH",
                                          "DELETE", "HEAD", "OPTIONS"};
    for (size_t i = 0; i < COUNT(methods); i++)
        if (span_equals_string(method, methods[i]))
            return methods[i];
    return nullptr;
}

/* `entry` is a name, or {name, argument?, value?, style?, explode?}. */
static const char *add_parameter(struct http_route *route, struct arena *arena,
                                 enum parameter_location location, const cJSON *entry)
{
    static const char *const options[] = {"name", "argument", "value", "style", "explode", nullptr};
    JSON_FOR_EACH (member, entry) {
        const char *error = suggestion_check_name(arena, "option", member->string, options);
        if (error)
            return error;
    }
    const char *name = cJSON_IsString(entry) ? entry->valuestring : json_get_string(entry, "name");
    const char *argument = json_get_string(entry, "argument");
    const char *style_name = json_get_string(entry, "style");
    const cJSON *constant = json_get(entry, "value");
    if (!name || !*name)
        return "each entry must be a name, or a table with a name";
    if (location == LOCATION_HEADER &&
        (!header_is_valid(span_from_string(name), SPAN("")) || parameter_is_reserved_header(name)))
        return arena_format(arena, "a tool cannot set the header %s", name);
    if (style_name && !string_list_contains(styles_by_location[location], style_name))
        return arena_format(arena, "the style of %s must be one of %s", name,
                            styles_by_location[location]);
    enum parameter_style style =
        location == LOCATION_PATH || location == LOCATION_HEADER ? STYLE_SIMPLE : STYLE_DEFAULT;
    if (style_name)
        style = (enum parameter_style)find_name_index(style_names, STYLE_COUNT, style_name);
    bool explode = json_get(entry, "explode") ? json_get_boolean(entry, "explode")
                                              : style == STYLE_DEFAULT || style == STYLE_FORM;
    if (style == STYLE_DEFAULT && !explode)
        style = STYLE_FORM;
    ARENA_PUSH(arena, route->parameters, route->parameter_count) =
        (struct route_parameter){{name, location, style, explode},
                                 constant   ? nullptr
                                 : argument ? argument
                                            : name,
                                 constant};
    return nullptr;
}

/* Adds a parameter for each {name} in the path that the `path` option does not list. */
static const char *read_path(struct http_route *route, struct arena *arena)
{
    struct span text, name, remainder = span_from_string(route->path);
    while (string_split(&text, &remainder, '{')) {
        for (size_t i = 0; i < text.len; i++)
            if (!isgraph((unsigned char)text.data[i]) || strchr("#}\\", text.data[i]))
                return "the path must be percent-encoded, and have no #";
        if (!string_split(&name, &remainder, '}'))
            break;
        if (!name.len || !remainder.data)
            return "a { in the path needs a name and a }";
        if (!http_route_find_path_parameter(route, name))
            add_parameter(route, arena, LOCATION_PATH, json_new_string_span(arena, name));
    }
    return url_path_has_dot_segment((struct span){route->path, strcspn(route->path, "?")})
               ? "the path cannot have a . or .. segment"
               : nullptr;
}

static const char *read_target(struct http_route *route, struct arena *arena, const char *target)
{
    struct span method, url = span_from_string(target);
    string_split(&method, &url, ' ');
    if (!(route->method = http_find_method(method)) || !url.data)
        return "it must start with " HTTP_METHOD_NAMES ", and a space";
    const char *authority = *url.data == '$' ? nullptr : strstr(url.data, "://");
    authority = authority ? authority + strlen("://") : url.data;
    route->path = authority + strcspn(authority, "/");
    const char *base = arena_copy(arena, span_from_range(url.data, route->path));
    bool is_origin_only = false;
    if (*base == '$')
        route->setting = base + 1;
    else if (!strchr(base, '{') && url_get_origin(arena, base, &is_origin_only) && is_origin_only)
        route->base_url = base;
    else
        return "the URL must start with an origin, such as https://example.com, or with $SETTING";
    return nullptr;
}

static const char *read_body_options(struct http_route *route, const cJSON *definition)
{
    static const char *const names[] = {"", "json", "form", "text"};
    static const char *const content_types[] = {nullptr, "application/json",
                                                "application/x-www-form-urlencoded", "text/plain"};
    const cJSON *body = json_get(definition, "body");
    route->body_argument = json_get_string(definition, "bodyArgument");
    route->is_body_optional = json_get_boolean(definition, "optionalBody");
    int format = route->method[0] == 'P' || route->body_argument ? BODY_JSON : BODY_NONE;
    if (body)
        format = cJSON_IsFalse(body) ? BODY_NONE
                                     : find_name_index(names, BODY_FORMAT_COUNT, body->valuestring);
    if (format < 0)
        return "body must be \"json\", \"form\", \"text\" or false";
    if (format == BODY_TEXT && !route->body_argument)
        return "body = \"text\" needs a bodyArgument";
    const char *content_type = json_get_string(definition, "contentType");
    route->body_format = (enum body_format)format;
    route->content_type = content_type ? content_type : content_types[format];
    return header_is_valid(SPAN("content-type"), span_from_string(content_type))
               ? nullptr
               : "contentType has a character that HTTP headers do not allow";
}

const char *http_route_compile(struct http_route *route, struct arena *arena,
                               const cJSON *definition)
{
    *route = (struct http_route){.is_read = json_member_equals(definition, "effect", "read")};
    if (json_get(definition, "effect") && !route->is_read)
        return "effect can only be \"read\"";
    const char *error = read_target(route, arena, json_get_string(definition, "target"));
    if (error || (error = read_body_options(route, definition)))
        return error;
    for (enum parameter_location location = 0; location < LOCATION_COUNT; location++) {
        const char *option = location_options[location];
        const cJSON *list = json_get(definition, option);
        if (list && !cJSON_IsArray(list) && !(cJSON_IsObject(list) && !list->child))
            return arena_format(arena, "%s must be a list of names, or of tables with a name",
                                option);
        JSON_FOR_EACH (entry, list)
            if ((error = add_parameter(route, arena, location, entry)))
                return arena_format(arena, "%s: %s", option, error);
    }
    return read_path(route, arena);
}

const char *http_route_load(struct http_route *route, struct arena *arena, const char *definition,
                            const struct tool_permissions *permissions)
{
    const cJSON *tree = json_parse_lenient(arena, span_from_string(definition), nullptr);
    const char *error = tree ? http_route_compile(route, arena, tree)
                             : "the route exceeds the memory limit (SOLUA_MEMORY_BYTES)";
    if (error)
        return error;
    if (route->setting) {
        struct span url = span_from_string(json_get_string(permissions->settings, route->setting));
        if (!url.data)
            return arena_format(arena, "$%s must be one of this tool's settings", route->setting);
        if (!url.len || strpbrk(url.data, "?#"))
            return arena_format(arena, "%s must be set to a URL with no query", route->setting);
        url.len -= span_ends_with(url, "/");
        route->base_url = arena_copy(arena, url);
    }
    route->origin = url_get_origin(arena, route->base_url, nullptr);
    if (route->origin && url_is_declared_origin(permissions, route->origin))
        return nullptr;
    return arena_format(arena, "%s%s is not among this tool's hosts", route->setting ? "$" : "",
                        route->setting ? route->setting : route->base_url);
}

const struct route_parameter *http_route_find_path_parameter(const struct http_route *route,
                                                             struct span name)
{
    for (size_t i = 0; i < route->parameter_count; i++)
        if (route->parameters[i].parameter.location == LOCATION_PATH &&
            span_equals_string(name, route->parameters[i].parameter.name))
            return &route->parameters[i];
    return nullptr;
}

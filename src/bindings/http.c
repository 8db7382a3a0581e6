/* The http module: requests to the hosts that a tool declared, and to no others. */
#include "base/encoding.h"
#include "base/string.h"
#include "bindings/support/batch.h"
#include "bindings/support/secret.h"
#include "net/credentials.h"
#include "net/route.h"
#include "net/url.h"
#include "sandbox/manifest.h"
#include "sandbox/options.h"
#include "json/write.h"
#include <math.h>

enum { MAX_HEADERS = 100, MAX_TIMEOUT_S = 86400 };

MAY_RAISE static const char *check_method(lua_State *L, struct span method)
{
    const char *name = method.data ? http_find_method(method) : "GET";
    if (!name)
        luaL_error(L, "method must be " HTTP_METHOD_NAMES);
    return name;
}

MAY_RAISE static struct upstream *check_url(struct options options, struct span url)
{
    lua_State *L = options.L;
    struct call *call = binding_get_call(L);
    const char *origin = url.data && strlen(url.data) == url.len && !strchr(url.data, '#')
                             ? url_get_origin(call->arena, url.data, nullptr)
                             : nullptr;
    if (!origin)
        luaL_error(L, "url must be an http or https URL with no user name, space or #");
    if (url_path_has_dot_segment((struct span){url.data, strcspn(url.data, "?")}))
        luaL_error(L, "url cannot have a . or .. segment");
    if (url_is_declared_origin(call->permissions, origin))
        return upstream_get_by_name(origin);
    /* The host may derive from a secret, which redaction would miss once it is lower-cased. */
    bool is_secret = options_push(options, "url") != LUA_TSTRING;
    luaL_error(L, "%s is not among this tool's hosts", is_secret ? "the url's host" : origin);
    return nullptr;
}

MAY_RAISE static void add_header(lua_State *L, struct exchange *exchange, struct span name,
                                 struct span value)
{
    struct arena *arena = binding_get_call(L)->arena;
    if (!header_is_valid(name, value))
        luaL_error(L, "the header %s has a character that HTTP headers do not allow",
                   string_format_excerpt(arena, name, 60));
    if (parameter_is_reserved_header(name.data))
        luaL_error(L, "a tool cannot set the header %s", name.data);
    if (!http_find_request_header(exchange, name.data))
        exchange_add_header(exchange, arena, name.data, value.data);
}

MAY_RAISE static void add_basic_header(struct options options, struct exchange *exchange)
{
    lua_State *L = options.L;
    if (options_push(options, "basic") == LUA_TNIL)
        return;
    if (!lua_istable(L, -1) || options_reveal_span(options, "bearer").data)
        luaL_error(L,
                   "basic must be { username = ..., password = ... }, and cannot go with bearer");
    struct options basic =
        options_check(L, -1, (const char *const[]){"username", "password", nullptr});
    struct span username = options_reveal_span(basic, "username");
    if (username.len && memchr(username.data, ':', username.len))
        luaL_error(L, "basic.username cannot contain a colon");
    const char *value;
    if (!credentials_format_basic(&value, binding_get_call(L), username,
                                  options_reveal_span(basic, "password")))
        binding_raise(L);
    add_header(L, exchange, SPAN("authorization"), span_from_string(value));
}

/* Adds the tool's headers first, so that they override the defaults. */
MAY_RAISE static void add_headers(struct options options, struct exchange *exchange,
                                  const char *body_type)
{
    lua_State *L = options.L;
    struct call *call = binding_get_call(L);
    const cJSON *headers = options_get_request_part(options, "headers");
    if (cJSON_GetArraySize(headers) > MAX_HEADERS)
        luaL_error(L, "headers has %d entries; the limit is %d", cJSON_GetArraySize(headers),
                   MAX_HEADERS);
    JSON_FOR_EACH (header, headers) {
        if (!header->valuestring)
            luaL_error(L, "the header %s must be a string", header->string);
        add_header(L, exchange, json_get_bytes(call->arena, header->string),
                   json_get_bytes(call->arena, header->valuestring));
    }
    struct span bearer = options_reveal_span(options, "bearer");
    if (bearer.data) {
        struct buffer value = {.arena = call->arena};
        buffer_append_string(&value, "Bearer ");
        buffer_append(&value, bearer);
        add_header(L, exchange, SPAN("authorization"), buffer_to_span(&value));
    }
    add_basic_header(options, exchange);
    if (body_type)
        add_header(L, exchange, SPAN("content-type"), span_from_string(body_type));
}

MAY_RAISE static int64_t read_timeout_ms(struct options options)
{
    lua_State *L = options.L;
    int type = options_push(options, "timeout");
    double seconds = type == LUA_TNUMBER || value_coerce_float(L, -1) ? lua_tonumber(L, -1) : 0;
    if (type != LUA_TNIL && !(seconds > 0 && seconds <= MAX_TIMEOUT_S))
        luaL_error(L, "timeout must be a number of seconds above 0, and at most %d", MAX_TIMEOUT_S);
    return (int64_t)ceil(seconds * 1000);
}

MAY_RAISE static bool has_read_effect(struct options options)
{
    struct span effect = options_get_span(options, "effect");
    if (effect.data && !span_equals_string(effect, "read"))
        luaL_error(options.L, "effect can only be \"read\"");
    return effect.data != nullptr;
}

/* Sets the body of `exchange`, and returns its media type, or nullptr if it has none. */
MAY_RAISE static const char *read_body(struct options options, struct exchange *exchange)
{
    lua_State *L = options.L;
    struct call *call = binding_get_call(L);
    const cJSON *form = options_get_request_part(options, "form");
    bool has_json = options_push(options, "json") != LUA_TNIL;
    exchange->body = options_reveal_span(options, "body");
    if (!!form + has_json + !!exchange->body.data > 1)
        luaL_error(L, "a request takes only one of json, form and body");
    if (has_json) {
        exchange->body = value_to_json(L, -1, call->arena, "json", SECRETS_INCLUDE);
        return "application/json";
    }
    if (form && !parameter_encode_form(&exchange->body, call, form))
        binding_raise(L);
    if (form)
        return "application/x-www-form-urlencoded";
    return exchange->body.data ? "application/octet-stream" : nullptr;
}

MAY_RAISE static bool prepare_exchange(lua_State *L, int index, struct exchange *exchange)
{
    static const char *const names[] = {"method", "url",    "query", "headers", "json",   "form",
                                        "body",   "bearer", "basic", "timeout", "effect", nullptr};
    struct call *call = binding_check_io(L);
    struct options options = options_check(L, index, names);
    *exchange = (struct exchange){.method = check_method(L, options_reveal_span(options, "method")),
                                  .capture_headers = true};
    exchange->is_write = !has_read_effect(options) && exchange_would_write(call, exchange->method);
    exchange->timeout_ms = read_timeout_ms(options);

    struct span url = options_reveal_span(options, "url"), query;
    exchange->upstream = check_url(options, url);
    if (!parameter_encode_form(&query, call, options_get_request_part(options, "query")))
        return false;
    exchange->url = parameter_add_query(call->arena, url.data, query);
    add_headers(options, exchange, read_body(options, exchange));
    return true;
}

MAY_RAISE static void push_headers(lua_State *L, const struct exchange *exchange)
{
    lua_createtable(L, 0, (int)exchange->response_header_count);
    for (size_t i = 0; i < exchange->response_header_count; i++) {
        const struct http_header *header = &exchange->response_headers[i];
        if (lua_getfield(L, -1, header->name) == LUA_TNIL)
            lua_pushstring(L, header->value);
        else
            lua_pushfstring(L, "%s, %s", lua_tostring(L, -1), header->value);
        lua_setfield(L, -3, header->name);
        lua_pop(L, 1);
    }
}

MAY_RAISE static bool push_response(lua_State *L, const struct exchange *exchange)
{
    struct json_scan scan;
    if (!exchange_check_response(binding_get_call(L), exchange))
        return false;
    lua_createtable(L, 0, 4);
    lua_pushinteger(L, exchange->status);
    lua_setfield(L, -2, "status");
    push_headers(L, exchange);
    lua_setfield(L, -2, "headers");
    binding_push_span(L, exchange->response_body);
    lua_setfield(L, -2, "body");
    if (json_scan(&scan, exchange->response_body, JSON_MAX_DEPTH)) {
        value_push_json(L, exchange->response_body);
        lua_setfield(L, -2, "json");
    }
    return true;
}

MAY_RAISE static int l_request(lua_State *L) /* request{...} -> {status, headers, body, json} */
{
    struct exchange exchange;
    if (!prepare_exchange(L, 1, &exchange))
        return binding_raise(L);
    credentials_perform(binding_get_call(L), &exchange, 1);
    return push_response(L, &exchange) ? 1 : binding_raise(L);
}

MAY_RAISE static int l_all(lua_State *L)
{
    return batch_run(L, &(struct batch_kind){prepare_exchange, credentials_perform, push_response});
}

MAY_RAISE static int l_segment(lua_State *L) /* segment(text) -> text for one part of a path */
{
    struct call *call = binding_get_call(L);
    if (lua_isinteger(L, 1))
        lua_tostring(L, 1);
    struct span text = secret_check_bytes(L, 1);
    if (lua_type(L, 1) == LUA_TSTRING && !url_segment_is_safe(text))
        return binding_fail(L, ERROR_INVALID,
                            "\"%s\" cannot be part of a URL's path, as it could reach another one",
                            string_format_excerpt(call->arena, text, 60));
    struct buffer escaped = {.arena = call->arena};
    percent_encode_append(&escaped, text);
    return secret_push_derived(L, buffer_to_span(&escaped), 1);
}

MAY_RAISE static int l_encode_form(lua_State *L) /* encode_form(fields) -> text */
{
    struct call *call = binding_get_call(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    struct span form, json = value_to_json(L, 1, call->arena, "fields", SECRETS_INCLUDE);
    if (!parameter_encode_form(&form, call, value_to_request_part(L, 1, "fields")))
        return binding_raise(L);
    return secret_push_result(L, form, secret_is_in_value(L, 1, json));
}

MAY_RAISE static int l_call_route(lua_State *L) /* route(args?) -> result */
{
    struct call *call = binding_check_io(L);
    struct http_route route;
    struct span json;
    const char *error_message = http_route_load(
        &route, call->arena, luaL_checkudata(L, 1, HTTP_ROUTE_CLASS), call->permissions);
    if (error_message)
        return luaL_error(L, "bad http route: %s", error_message);
    if (!http_route_call(&json, call, &route, value_to_request_part(L, 2, "the arguments")))
        return binding_raise(L);
    value_push_json(L, json);
    return 1;
}

MAY_RAISE static int l_route(lua_State *L) /* route("GET https://host/path/{id}", options?) */
{
    static const char *const names[] = {"path",         "query",  "headers",      "cookies",
                                        "fields",       "body",   "bodyArgument", "contentType",
                                        "optionalBody", "effect", nullptr};
    static const luaL_Reg metamethods[] = {{"__call", l_call_route}, {}};
    struct arena *arena = binding_get_call(L)->arena;
    struct span target = binding_check_span(L, 1);
    cJSON *definition = options_check_optional(L, 2, names).index
                            ? value_to_tree(L, 2, "options", SECRETS_REJECT)
                            : json_new_object(arena);
    json_add(definition, "target", json_new_string_span(arena, target));
    const char *error_message = http_route_compile(&(struct http_route){}, arena, definition);
    if (error_message)
        return luaL_error(L, "bad http route: %s", error_message);
    struct span json = json_print(arena, definition);
    memcpy(lua_newuserdatauv(L, json.len + 1, 0), json.data, json.len + 1);
    binding_set_class(L, HTTP_ROUTE_CLASS, metamethods, nullptr);
    return 1;
}

MAY_RAISE int module_http(lua_State *L)
{
    static const luaL_Reg functions[] = {{"request", l_request},
                                         {"all", l_all},
                                         {"route", l_route},
                                         {"segment", l_segment},
                                         {"encode_form", l_encode_form},
                                         {}};
    return binding_new_module(L, functions);
}

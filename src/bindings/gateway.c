/* The gateway module: requests to the Agentic Wallet platform. */
#include "gateway/gateway.h"
#include "base/string.h"
#include "bindings/support/batch.h"
#include "net/http.h"
#include "sandbox/errors.h"
#include "sandbox/manifest.h"
#include "sandbox/options.h"
#include "json/write.h"

MAY_RAISE static void check_route(lua_State *L, struct gateway_route *route, struct span method,
                                  struct span path)
{
    const char *error_message = gateway_route_init(route, method, path);
    struct arena *arena = binding_get_call(L)->arena;
    if (error_message)
        luaL_error(L, "bad gateway route: %s; received %s %s", error_message,
                   string_format_excerpt(arena, method, 20),
                   string_format_excerpt(arena, path, 100));
}

/* Pushes `data, envelope`, where the envelope's `data` is that same value. */
MAY_RAISE static int push_response(lua_State *L, struct span data, const struct exchange *exchange)
{
    struct buffer envelope = {.arena = binding_get_call(L)->arena};
    struct json_scan scan;
    struct span name, value;
    buffer_append_byte(&envelope, '{');
    json_enter(&scan, exchange->response_body, '{');
    while (json_next(&scan, &name, &value)) {
        if (span_equals_string(name, "data"))
            continue;
        json_write_comma(&envelope);
        buffer_append(&envelope, span_from_range(name.data - 1, value.data + value.len));
    }
    buffer_append_byte(&envelope, '}');
    value_push_json(L, data);
    value_push_json(L, buffer_to_span(&envelope));
    lua_pushvalue(L, -2);
    lua_setfield(L, -2, "data");
    errors_set_origin(L, -1, (struct error_origin){.write_id = exchange->write_id});
    return 2;
}

/* Sends the arguments at index 2, and pushes `data, envelope`. Returns whether `data` is empty. */
MAY_RAISE static bool send_request(lua_State *L, const struct gateway_route *route)
{
    struct call *call = binding_check_io(L);
    struct exchange exchange;
    struct span data;
    if (!gateway_call(&data, &exchange, call, route, value_to_request_part(L, 2, "the arguments")))
        binding_raise(L);
    push_response(L, data, &exchange);
    return gateway_is_empty(data);
}

MAY_RAISE static int l_method(lua_State *L) /* each HTTP method: (path, args?) -> data, envelope */
{
    struct gateway_route route;
    check_route(L, &route, binding_check_span(L, BINDING_UPVALUE), binding_check_span(L, 1));
    send_request(L, &route);
    return 2;
}

MAY_RAISE static int l_call_route(lua_State *L) /* route(args?, ctx?) -> data, envelope */
{
    const struct gateway_route *route = luaL_checkudata(L, 1, NATIVE_HANDLER_CLASS);
    lua_settop(L, 3);
    if (send_request(L, route) && route->has_empty_handler) {
        lua_getiuservalue(L, 1, 1);
        lua_pushvalue(L, 2);
        lua_pushvalue(L, 3);
        lua_call(L, 2, 0);
    }
    return 2;
}

MAY_RAISE static void push_route(lua_State *L, const struct gateway_route *route)
{
    static const luaL_Reg metamethods[] = {{"__call", l_call_route}, {}};
    *(struct gateway_route *)lua_newuserdatauv(L, sizeof *route, 1) = *route;
    binding_set_class(L, NATIVE_HANDLER_CLASS, metamethods, nullptr);
}

MAY_RAISE static void read_route_options(lua_State *L, struct gateway_route *route)
{
    static const char *const names[] = {"page", "body", "query", nullptr};
    struct options options = options_check_optional(L, 2, names);
    route->paged = options_get_boolean(options, "page", false);
    route->no_body = !options_get_boolean(options, "body", true);
    struct buffer order = {.arena = binding_get_call(L)->arena};
    JSON_FOR_EACH (name, options_get_json(options, "query")) {
        luaL_argcheck(L, cJSON_IsString(name), 2, "query must list names");
        buffer_append_format(&order, "%s%s", order.len ? "," : "", name->valuestring);
    }
    luaL_argcheck(L, order.len < sizeof route->order, 2, "query lists too many names");
    memcpy(route->order, buffer_to_span(&order).data, order.len);
}

MAY_RAISE static int l_route(lua_State *L) /* route("GET /path/{id}", options?) */
{
    struct span method, path = binding_check_span(L, 1);
    struct gateway_route route;
    string_split(&method, &path, ' ');
    check_route(L, &route, method, path);
    read_route_options(L, &route);
    push_route(L, &route);
    return 1;
}

MAY_RAISE static int l_on_empty(lua_State *L) /* on_empty(route, handler) -> route */
{
    struct gateway_route route =
        *(struct gateway_route *)luaL_checkudata(L, 1, NATIVE_HANDLER_CLASS);
    luaL_argcheck(L, !route.has_empty_handler, 1, "the route already has a handler");
    luaL_checktype(L, 2, LUA_TFUNCTION);
    route.has_empty_handler = true;
    push_route(L, &route);
    lua_pushvalue(L, 2);
    lua_setiuservalue(L, -2, 1);
    return 1;
}

MAY_RAISE static bool prepare_exchange(lua_State *L, int index, struct exchange *exchange)
{
    static const char *const names[] = {"method", "path", "args", "query", "body", nullptr};
    struct call *call = binding_check_io(L);
    struct gateway_route *route = ARENA_NEW(call->arena, struct gateway_route, 1);
    struct options options = options_check(L, index, names);
    struct span method = options_get_span(options, "method");
    check_route(L, route, method.data ? method : SPAN("GET"),
                options_require_span(options, "path"));
    cJSON *args = options_get_request_part(options, "args");
    cJSON *query = options_get_request_part(options, "query");
    cJSON *body = options_get_request_part(options, "body");
    if (args && (query || body))
        luaL_error(L, "a gateway request takes args, or query and body, but not both");
    if (query || body)
        return gateway_prepare_parts(call, exchange, route, query, body);
    return gateway_prepare(call, exchange, route, args);
}

MAY_RAISE static int
l_request(lua_State *L) /* request{method, path, query, body} -> data, envelope */
{
    struct call *call = binding_check_io(L);
    struct exchange exchange;
    struct span data;
    if (!prepare_exchange(L, 1, &exchange))
        return binding_raise(L);
    http_perform(call, &exchange, 1);
    return gateway_read_response(&data, call, &exchange) ? push_response(L, data, &exchange)
                                                         : binding_raise(L);
}

MAY_RAISE static bool push_data(lua_State *L, const struct exchange *exchange)
{
    struct span data;
    if (!gateway_read_response(&data, binding_get_call(L), exchange))
        return false;
    value_push_json(L, data);
    return true;
}

MAY_RAISE static int l_all(lua_State *L)
{
    return batch_run(L, &(struct batch_kind){prepare_exchange, http_perform, push_data});
}

MAY_RAISE static int l_raise(lua_State *L) /* raise(envelope) */
{
    struct call *call = binding_get_call(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    gateway_fail(call, value_to_json(L, 1, call->arena, "the envelope", SECRETS_REJECT),
                 errors_get_origin(L, 1).write_id);
    return binding_raise(L);
}

MAY_RAISE static int l_raise_rejected(lua_State *L) /* raise_rejected(response, message, data?) */
{
    struct call *call = binding_get_call(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    const char *message = luaL_checkstring(L, 2);
    struct span data = lua_isnoneornil(L, 3)
                           ? (struct span){}
                           : value_to_json(L, 3, call->arena, "data", SECRETS_REJECT);
    call_fail(call, ERROR_UPSTREAM, "%s", message);
    call->error.data = data;
    write_tracker_mark_rejected(call, errors_get_origin(L, 1).write_id);
    return binding_raise(L);
}

MAY_RAISE int module_gateway(lua_State *L)
{
    static const luaL_Reg functions[] = {{"route", l_route},
                                         {"on_empty", l_on_empty},
                                         {"request", l_request},
                                         {"all", l_all},
                                         {"raise", l_raise},
                                         {"raise_rejected", l_raise_rejected},
                                         {}};
    static const char *const methods[][2] = {
        {"get", "GET"}, {"post", "POST"}, {"put", "PUT"}, {"patch", "PATCH"}, {"delete", "DELETE"}};
    binding_new_module(L, functions);
    for (size_t i = 0; i < COUNT(methods); i++) {
        lua_pushstring(L, methods[i][1]);
        binding_push_with(L, l_method);
        lua_setfield(L, -2, methods[i][0]);
    }
    return 1;
}

#include "cli/spec/mock_transport.h"
#include "base/os/clock.h"
#include "core/settings.h"
#include "gateway/upstream.h"
#include "sandbox/value.h"

/* The handler is on this thread's stack, so it is callable whichever coroutine made the request. */
static lua_State *handler_thread;

MAY_RAISE int mock_transport_set_handler(lua_State *L)
{
    handler_thread = lua_newthread(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &handler_thread);
    lua_xmove(L, handler_thread, 1);
    return 0;
}

MAY_RAISE static void set_string_field(lua_State *L, const char *name, struct span text)
{
    if (!text.data)
        return;
    binding_push_span(L, text);
    lua_setfield(L, -2, name);
}

MAY_RAISE static void push_request(lua_State *L, const struct exchange *exchange)
{
    struct span url = span_from_string(exchange->url);
    lua_newtable(L);
    if (exchange->upstream == &gateway_upstream) {
        set_string_field(L, "to", SPAN("gateway"));
        set_string_field(L, "url",
                         span_skip(url, strlen(settings.api_base_url) + strlen("/api/v1")));
    } else if (exchange->upstream->is_tool_declared) {
        set_string_field(L, "to", SPAN("http"));
        set_string_field(L, "url", url);
    } else {
        set_string_field(L, "to", SPAN("rpc")); /* the URL is omitted, as it may contain a key */
    }
    set_string_field(L, "method", span_from_string(exchange->method));
    set_string_field(L, "body", exchange->body);
    lua_newtable(L);
    for (size_t i = 0; i < exchange->header_count; i++)
        set_string_field(L, exchange->headers[i].name,
                         span_from_string(exchange->headers[i].value));
    lua_setfield(L, -2, "headers");
}

MAY_RAISE static struct span copy_string(lua_State *L, int index, struct arena *arena)
{
    struct span text;
    text.data = lua_tolstring(L, index, &text.len);
    return (struct span){arena_copy(arena, text), text.len};
}

MAY_RAISE static void read_response(lua_State *L, struct arena *arena, struct exchange *exchange)
{
    value_get_raw_field(L, 2, "status");
    exchange->status = (int)lua_tointeger(L, -1);
    value_get_raw_field(L, 2, "body");
    exchange->response_body = copy_string(L, -1, arena);
    exchange->transport_status = exchange->response_body.len > settings.max_reply_bytes
                                     ? EXCHANGE_TOO_LARGE
                                     : EXCHANGE_COMPLETED;
    value_get_raw_field(L, 2, "headers");
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
        ARENA_PUSH(arena, exchange->response_headers, exchange->response_header_count) =
            (struct http_header){copy_string(L, -2, arena).data, copy_string(L, -1, arena).data};
}

static void simulate_timeout(struct call *call, struct exchange *exchange)
{
    int64_t wait_ms = call_get_remaining_ms(call);
    if (exchange->timeout_ms && exchange->timeout_ms < wait_ms)
        wait_ms = exchange->timeout_ms;
    clock_advance_ms(wait_ms);
    exchange->transport_status = EXCHANGE_TIMED_OUT;
    exchange->duration_us = wait_ms * 1000;
}

MAY_RAISE static void perform_exchange(struct call *call, struct exchange *exchange)
{
    lua_State *L = lua_newthread(handler_thread);
    lua_pushnil(L);
    lua_pushvalue(handler_thread, 1);
    lua_xmove(handler_thread, L, 1);
    push_request(L, exchange);
    /* The call is allocated in the scratch arena, which the handler's bindings would free. */
    struct arena *scratch = &sandbox_from_state(L)->scratch, saved_scratch = *scratch;
    *scratch = (struct arena){};
    bool is_mocked = lua_pcall(L, 1, 1, 0) == LUA_OK && !lua_isnil(L, 2);
    arena_free(scratch);
    *scratch = saved_scratch;

    exchange->sent = is_mocked;
    exchange->transport_status = EXCHANGE_CONNECTION_FAILED;
    exchange->error_message = is_mocked ? "the spec dropped it" : "the spec scripts no reply";
    if (lua_istable(L, 2))
        read_response(L, call->arena, exchange);
    else if (is_mocked && span_equals_string(span_from_string(lua_tostring(L, 2)), "hang"))
        simulate_timeout(call, exchange);
    lua_pop(handler_thread, 1);
}

MAY_RAISE void mock_transport_perform(struct call *call, struct exchange *exchanges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        perform_exchange(call, &exchanges[i]);
}

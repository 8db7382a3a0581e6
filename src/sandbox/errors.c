#include "sandbox/errors.h"
#include "base/string.h"
#include "core/log.h"
#include "sandbox/modules.h"
#include "sandbox/script.h"
#include "sandbox/value.h"

enum { MAX_FRAMES_SEARCHED = 100, MAX_MESSAGE_BYTES = 4000, MAX_LUA_ERROR_BYTES = 500 };

MAY_RAISE static int l_error_tostring(lua_State *L)
{
    lua_getfield(L, 1, "message");
    return 1;
}

/* A registry table, keyed by the error or envelope itself, so that a copy has no origin. */
static const char ORIGINS_KEY[] = "failure origins";

MAY_RAISE void errors_set_origin(lua_State *L, int index, struct error_origin origin)
{
    if (!origin.write_id && !origin.lacks_reason)
        return;
    index = lua_absindex(L, index);
    luaL_checkstack(L, 3, nullptr);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, ORIGINS_KEY);
    lua_pushvalue(L, index);
    *(struct error_origin *)lua_newuserdatauv(L, sizeof origin, 0) = origin;
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

MAY_RAISE struct error_origin errors_get_origin(lua_State *L, int index)
{
    struct error_origin origin = {};
    int top = lua_gettop(L);
    index = lua_absindex(L, index);
    if (lua_getfield(L, LUA_REGISTRYINDEX, ORIGINS_KEY) == LUA_TTABLE) {
        lua_pushvalue(L, index);
        if (lua_rawget(L, -2) == LUA_TUSERDATA)
            origin = *(const struct error_origin *)lua_touserdata(L, -1);
    }
    lua_settop(L, top);
    return origin;
}

MAY_RAISE void errors_push(lua_State *L)
{
    const struct call_error *error = &binding_get_call(L)->error;
    lua_createtable(L, 0, 4);
    binding_set_string(L, "kind", error_kind_names[error->kind]);
    binding_set_string(L, "message", error->message);
    if (error->status) {
        lua_pushinteger(L, error->status);
        lua_setfield(L, -2, "status");
    }
    if (error->retry_after_s) {
        lua_pushinteger(L, error->retry_after_s);
        lua_setfield(L, -2, "retryAfter");
    }
    errors_set_origin(L, -1, error->origin);
    if (error->data.data) {
        value_push_json(L, error->data);
        lua_setfield(L, -2, "data");
    }
    if (luaL_newmetatable(L, "failure")) {
        lua_pushcfunction(L, l_error_tostring);
        lua_setfield(L, -2, "__tostring");
    }
    lua_setmetatable(L, -2);
}

int errors_get_script_line(lua_State *L)
{
    const struct script *script = sandbox_from_state(L)->script;
    lua_Debug frame;
    for (int level = 0; script && level < MAX_FRAMES_SEARCHED && lua_getstack(L, level, &frame);
         level++)
        if (lua_getinfo(L, "Sl", &frame) && strcmp(frame.source + 1, script->chunk.name) == 0)
            return frame.currentline;
    return 0;
}

bool errors_fail_overflow(struct call *call)
{
    return call_fail(call, ERROR_LIMIT,
                     "The tool exceeded Lua's limit on recursion (stack overflow)");
}

/* Returns the error's field `name` if it is a string, or nullptr. The stack keeps it alive. */
MAY_RAISE static const char *get_string_field(lua_State *L, const char *name)
{
    return value_get_raw_field(L, 1, name) == LUA_TSTRING ? lua_tostring(L, -1) : nullptr;
}

MAY_RAISE static bool record_structured_error(lua_State *L, struct call *call)
{
    int kind = find_name_index(error_kind_names, ERROR_KIND_COUNT, get_string_field(L, "kind"));
    const char *message = get_string_field(L, "message");
    if (kind <= ERROR_NONE || !message)
        return false;
    struct span data = {};
    if (value_get_raw_field(L, 1, "data") != LUA_TNIL)
        data = value_to_json(L, -1, call->arena, "the error's data", SECRETS_REJECT);
    call_fail(call, (enum error_kind)kind, "%.*s",
              SPAN_ARG(string_truncate(span_from_string(message), MAX_MESSAGE_BYTES)));
    call->error.data = data;
    value_get_raw_field(L, 1, "status");
    call->error.status = (int)lua_tointeger(L, -1);
    value_get_raw_field(L, 1, "retryAfter");
    lua_Integer retry_after_s = lua_tointeger(L, -1);
    call->error.retry_after_s =
        retry_after_s > 0 && retry_after_s <= INT_MAX ? (unsigned)retry_after_s : 0;
    call->error.origin = errors_get_origin(L, 1);
    return true;
}

/* Removes a position in a built-in module, which is of no use to a tool's author. */
static const char *strip_builtin_position(const char *text)
{
    const char *reason =
        span_starts_with(span_from_string(text), BUILT_IN_DIRECTORY) ? strstr(text, ": ") : nullptr;
    return reason ? reason + 2 : text;
}

MAY_RAISE static void record_lua_error(lua_State *L, struct call *call)
{
    const char *text = lua_istable(L, 1) ? get_string_field(L, "message") : lua_tostring(L, 1);
    if (!text)
        text = lua_pushfstring(L, "it raised a %s as an error", luaL_typename(L, 1));
    text = strip_builtin_position(text);
    struct span first_line =
        string_truncate((struct span){text, strcspn(text, "\r\n")}, MAX_LUA_ERROR_BYTES);
    if (span_ends_with(first_line, "stack overflow"))
        errors_fail_overflow(call);
    else if (call->permissions)
        call_fail(call, ERROR_TOOL_ERROR, "%s failed: %.*s", call->permissions->tool,
                  SPAN_ARG(first_line));
    else
        call_fail(call, ERROR_TOOL_ERROR, "%.*s", SPAN_ARG(first_line));
    if (!call->permissions)
        return;
    luaL_traceback(
        L, L, arena_copy(call->arena, string_truncate(span_from_string(text), MAX_MESSAGE_BYTES)),
        1);
    log_event(LOG_ERROR, "a tool raised an error", "tool", call->permissions->tool, "traceId",
              call->trace_id, "traceback", lua_tostring(L, -1), nullptr);
}

MAY_RAISE int errors_record(lua_State *L)
{
    struct sandbox *sandbox = sandbox_from_state(L);
    sandbox->interruptible = false;
    sandbox->line = errors_get_script_line(L);
    if (!lua_istable(L, 1) || !record_structured_error(L, sandbox->call))
        record_lua_error(L, sandbox->call);
    sandbox_retain_error(sandbox);
    return 1;
}

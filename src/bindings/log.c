/* The log module: debug, info, warn and error, each (message, details?). */
#include "sandbox/value.h"

MAY_RAISE static int l_write(lua_State *L)
{
    enum log_level level = (enum log_level)lua_tointeger(L, BINDING_UPVALUE);
    lua_settop(L, 2);
    if (!log_is_enabled(level))
        return 0;
    const char *message = luaL_tolstring(L, 1, nullptr), *details = nullptr;
    if (!lua_isnil(L, 2))
        details =
            value_to_json(L, 2, binding_get_call(L)->arena, "the details", SECRETS_REDACT).data;
    binding_log(L, level, message, details);
    return 0;
}

MAY_RAISE int module_log(lua_State *L)
{
    lua_createtable(L, 0, LOG_LEVEL_COUNT);
    for (int level = 0; level < LOG_LEVEL_COUNT; level++) {
        lua_pushinteger(L, level);
        binding_push_with(L, l_write);
        lua_setfield(L, -2, log_level_names[level]);
    }
    return 1;
}

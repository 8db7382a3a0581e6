#include "sandbox/globals.h"
#include "sandbox/binding.h"
#include "sandbox/modules.h"
#include "sandbox/value.h"
#include <lualib.h>
#include <sodium.h>

/* Omitted: io, os, package and debug access the host; load accepts bytecode; and a coroutine would
 * run without the hook that enforces the limits. */
static const luaL_Reg libraries[] = {
    {LUA_GNAME, luaopen_base},       {LUA_STRLIBNAME, luaopen_string},
    {LUA_TABLIBNAME, luaopen_table}, {LUA_MATHLIBNAME, luaopen_math},
    {LUA_UTF8LIBNAME, luaopen_utf8},
};

static const char *const allowed_globals[] = {
    "_G",    "_VERSION", "assert",   "error",  "getmetatable", "ipairs", "math",   "next",
    "pairs", "pcall",    "rawequal", "rawget", "rawlen",       "rawset", "select", "string",
    "table", "tonumber", "tostring", "type",   "utf8",         "xpcall",
};

/* Functions that can run indefinitely in little memory, with no hook firing. pcall and xpcall are
 * listed because they must restore `interruptible` after catching a binding's error. */
static const struct {
    const char *library, *name;
} unbounded_functions[] = {
    {"string", "find"},  {"string", "match"}, {"string", "gsub"}, {"string", "rep"},
    {"table", "insert"}, {"table", "remove"}, {"table", "move"},  {"table", "sort"},
    {"table", "concat"}, {"table", "unpack"}, {"_G", "pcall"},    {"_G", "xpcall"},
};

/* Functions that convert exact numbers to floats. math.min and math.max already accept them. */
static const char *const math_functions[] = {
    "abs",  "acos", "asin", "atan", "ceil", "cos",  "deg", "exp",       "floor",
    "fmod", "log",  "modf", "rad",  "sin",  "sqrt", "tan", "tointeger", "ult",
};

static const char reseed_key;

MAY_RAISE static int call_with_arguments(lua_State *L, int function)
{
    lua_pushvalue(L, function);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* gmatch does its work in the function that it returns. */
MAY_RAISE static int l_next_match(lua_State *L)
{
    struct sandbox *sandbox = sandbox_from_state(L);
    sig_atomic_t was_interruptible = sandbox->interruptible;
    sandbox->interruptible = true;
    int results = call_with_arguments(L, lua_upvalueindex(1));
    sandbox->interruptible = was_interruptible;
    return results;
}

MAY_RAISE static int l_gmatch(lua_State *L)
{
    lua_tocfunction(L, lua_upvalueindex(1))(L);
    lua_pushcclosure(L, l_next_match, 1);
    return 1;
}

/* No time limit applies inside the collector: it runs finalizers with hooks disabled, and can spend
 * minutes on a chain of weak keys. A metatable can gain `field` at any time, so checking is not
 * enough. The collector looks it up by one string interned with the state; once that is overwritten
 * with random bytes, a tool's "__mode" is a different string with no effect. */
MAY_RAISE static void disable_metafield(lua_State *L, const char *field)
{
    randombytes_buf((char *)lua_pushstring(L, field), strlen(field));
    lua_pop(L, 1);
}

/* A weak table that stays strong still works, but a finalizer that never runs does not. */
MAY_RAISE static int l_setmetatable(lua_State *L)
{
    if (lua_istable(L, 2) && value_get_raw_field(L, 2, "__gc") != LUA_TNIL)
        luaL_error(L, "a tool cannot use __gc");
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

MAY_RAISE static int call_with_floats(lua_State *L)
{
    for (int index = lua_gettop(L); index > 0; index--)
        value_coerce_float(L, index);
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

/* string.format. An exact number becomes a float, except for %s, which prints its digits. */
MAY_RAISE static int l_format(lua_State *L)
{
    size_t length;
    const char *cursor = luaL_checklstring(L, 1, &length), *end = cursor + length;
    for (int index = 2; index <= lua_gettop(L) && cursor < end; cursor++) {
        if (*cursor != '%')
            continue;
        cursor += 1 + strspn(cursor + 1, "-+ #.0123456789");
        if (*cursor != 's' && *cursor != '%')
            value_coerce_float(L, index);
        index += *cursor != '%';
    }
    return lua_tocfunction(L, lua_upvalueindex(1))(L);
}

MAY_RAISE static int l_print(lua_State *L)
{
    int count = lua_gettop(L);
    luaL_Buffer line;
    luaL_buffinit(L, &line);
    for (int i = 1; i <= count; i++) {
        luaL_addstring(&line, i > 1 ? " " : "");
        luaL_tolstring(L, i, nullptr);
        luaL_addvalue(&line);
    }
    luaL_pushresult(&line);
    binding_log(L, LOG_INFO, lua_tostring(L, -1), nullptr);
    return 0;
}

/* Sets `name` in the table on top to `wrapper`, around the function of that name in `source_index`.
 */
MAY_RAISE static void wrap_function(lua_State *L, int source_index, const char *name,
                                    lua_CFunction wrapper)
{
    lua_getfield(L, source_index, name);
    lua_pushcclosure(L, wrapper, 1);
    lua_setfield(L, -2, name);
}

MAY_RAISE void globals_open(lua_State *L)
{
    int top = lua_gettop(L), standard_globals = top + 1;
    disable_metafield(L, "__gc");
    disable_metafield(L, "__mode");
    for (size_t i = 0; i < COUNT(libraries); i++)
        luaL_requiref(L, libraries[i].name, libraries[i].func, true);
    for (size_t i = 0; i < COUNT(unbounded_functions); i++) {
        lua_getglobal(L, unbounded_functions[i].library);
        lua_getfield(L, -1, unbounded_functions[i].name);
        binding_push_interruptible(L, lua_tocfunction(L, -1));
        lua_setfield(L, -3, unbounded_functions[i].name);
        lua_pop(L, 2);
    }
    lua_getglobal(L, "string");
    wrap_function(L, -1, "gmatch", l_gmatch);
    wrap_function(L, -1, "format", l_format);
    lua_pushnil(L);
    lua_setfield(L, -2, "dump");
    lua_getglobal(L, "math");
    for (size_t i = 0; i < COUNT(math_functions); i++)
        wrap_function(L, -1, math_functions[i], call_with_floats);
    lua_getfield(L, -1, "randomseed");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &reseed_key);

    lua_createtable(L, 0, COUNT(allowed_globals) + 3);
    for (size_t i = 0; i < COUNT(allowed_globals); i++) {
        lua_getfield(L, standard_globals, allowed_globals[i]);
        lua_setfield(L, -2, allowed_globals[i]);
    }
    wrap_function(L, standard_globals, "setmetatable", l_setmetatable);
    wrap_function(L, standard_globals, "tonumber", call_with_floats);
    binding_push(L, l_print);
    lua_setfield(L, -2, "print");
    modules_push_require(L, nullptr);
    lua_setfield(L, -2, "require");
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "_G");
    lua_rawseti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
    lua_settop(L, top);
}

MAY_RAISE void globals_reseed(lua_State *L)
{
    static thread_local uint64_t seed[2];
    if (!seed[0])
        randombytes_buf(seed, sizeof seed);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &reseed_key);
    lua_pushinteger(L, (lua_Integer)seed[0]);
    lua_pushinteger(L, (lua_Integer)seed[1]++);
    lua_call(L, 2, 0);
}

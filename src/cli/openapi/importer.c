#include "cli/openapi/importer.h"
#include "base/embedded.h"
#include "base/os/file.h"
#include "base/string.h"
#include "bindings/support/registry.h"
#include "cli/openapi/yaml_parser.h"
#include "sandbox/script.h"
#include "sandbox/value.h"
#include <errno.h>
#include <lualib.h>

enum { MAX_LINE_BYTES = 1000 };

/* read_file(path, max_bytes) -> text | nil, message, is_missing */
MAY_RAISE static int l_read_file(lua_State *L)
{
    struct span text;
    if (file_read(&text, binding_get_call(L)->arena, luaL_checkstring(L, 1),
                  (size_t)luaL_checkinteger(L, 2)))
        return binding_push_span(L, text);
    int error_number = errno;
    lua_pushnil(L);
    if (error_number == EFBIG)
        lua_pushfstring(L, "it exceeds the limit of %I bytes", lua_tointeger(L, 2));
    else
        lua_pushstring(L, strerror(error_number));
    lua_pushboolean(L, error_number == ENOENT);
    return 3;
}

MAY_RAISE static int l_create_directories(lua_State *L) /* (path) -> true | nil, message */
{
    const char *path = luaL_checkstring(L, 1);
    return luaL_fileresult(L, file_create_directories(path, 0777), path);
}

MAY_RAISE static int l_is_directory(lua_State *L)
{
    lua_pushboolean(L, file_is_directory(luaL_checkstring(L, 1)));
    return 1;
}

MAY_RAISE static int l_is_unsafe_code_point(lua_State *L)
{
    lua_pushboolean(L, string_is_unsafe_code_point((uint32_t)luaL_checkinteger(L, 1)));
    return 1;
}

MAY_RAISE static int l_escape_line(lua_State *L) /* escape_line(text) -> text for a terminal */
{
    lua_pushstring(L, string_format_excerpt(binding_get_call(L)->arena, binding_check_span(L, 1),
                                            MAX_LINE_BYTES));
    return 1;
}

/* require(name): a built-in module, "openapi.native", or "openapi.NAME" for NAME.lua here. */
MAY_RAISE static int l_require(lua_State *L)
{
    const char *name = luaL_checkstring(L, 1);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(L, 2, name) != LUA_TNIL || modules_push_built_in(L, name))
        return 1;
    struct span text =
        embedded_find(lua_pushfstring(L, "cli/%s.lua", luaL_gsub(L, name, ".", "/")));
    if (luaL_loadbufferx(L, text.data, text.len, lua_pushfstring(L, "=%s", name), "t") != LUA_OK)
        return lua_error(L);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, 2, name);
    return 1;
}

MAY_RAISE static int run_main(lua_State *L)
{
    static const luaL_Reg natives[] = {{"read_file", l_read_file},
                                       {"create_directories", l_create_directories},
                                       {"is_directory", l_is_directory},
                                       {"is_unsafe_code_point", l_is_unsafe_code_point},
                                       {"escape_line", l_escape_line},
                                       {"parse_yaml_events", yaml_push_event_iterator},
                                       {}};
    luaL_openlibs(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    binding_new_module(L, natives);
    lua_setfield(L, -2, "openapi.native");
    lua_register(L, "require", l_require);
    lua_pushcfunction(L, l_require);
    lua_pushliteral(L, "openapi.main");
    lua_call(L, 1, 1);
    value_push(L, lua_touserdata(L, 1));
    lua_call(L, 1, 1);
    return 1;
}

const char *importer_run(struct arena *arena, const cJSON *options)
{
    /* Bindings find their call through a sandbox, so the state has one, with no limits. */
    struct script script = {.chunk.name = "", .builtins = bindings_get_modules()};
    struct sandbox sandbox = {.L = luaL_newstate(), .script = &script};
    struct call call = {.arena = &sandbox.scratch};
    lua_State *L = sandbox.L;
    if (!L)
        return "There is no memory for a Lua state";
    sandbox.call = &call;
    *(struct sandbox **)lua_getextraspace(L) = &sandbox;
    lua_pushcfunction(L, run_main);
    lua_pushlightuserdata(L, (void *)options);
    bool has_error = lua_pcall(L, 1, 1, 0) != LUA_OK || !lua_isnil(L, -1);
    const char *error_message =
        has_error ? arena_copy_string(arena, luaL_tolstring(L, -1, nullptr)) : nullptr;
    lua_close(L);
    arena_free(&sandbox.scratch);
    return error_message;
}

#include "sandbox/modules.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "sandbox/binding.h"
#include "sandbox/script.h"

MAY_RAISE void modules_load_chunk(lua_State *L, const struct chunk *chunk)
{
    if (chunk->error)
        luaL_error(L, "%s:%d: %s", chunk->name, chunk->line, chunk->error);
    if (luaL_loadbufferx(L, chunk->bytecode.data, chunk->bytecode.len, chunk->name, "b") != LUA_OK)
        lua_error(L);
}

/* The registry stores each loaded module under the address of its code. */
static bool push_loaded(lua_State *L, const void *key)
{
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, key) != LUA_TNIL)
        return true;
    lua_pop(L, 1);
    return false;
}

MAY_RAISE static void store_loaded(lua_State *L, const void *key)
{
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, key);
}

/* Sets a `require` for `library` in the top function's environment, so that a later directory's
 * _lib cannot override the dependencies of an earlier directory's modules. */
MAY_RAISE static void bind_to_library(lua_State *L, const struct library *library)
{
    lua_createtable(L, 0, 1);
    modules_push_require(L, library);
    lua_setfield(L, -2, "require");
    lua_createtable(L, 0, 2);
    lua_pushglobaltable(L);
    lua_setfield(L, -2, "__index");
    lua_pushglobaltable(L);
    lua_setfield(L, -2, "__newindex");
    lua_setmetatable(L, -2);
    lua_setupvalue(L, -2, 1);
}

MAY_RAISE bool modules_push_built_in(lua_State *L, const char *name)
{
    const struct builtin_modules *builtins = sandbox_from_state(L)->script->builtins;
    const struct chunk *chunk = library_find(&(const struct library *){&builtins->lua}, name);
    const luaL_Reg *native = nullptr;
    for (size_t i = 0; i < builtins->native_count; i++)
        if (strcmp(builtins->native[i].name, name) == 0)
            native = &builtins->native[i];
    const void *key = native ? (const void *)native : chunk;
    if (!key || push_loaded(L, key))
        return key != nullptr;
    if (chunk) {
        static const struct library empty_library;
        modules_load_chunk(L, chunk);
        if (chunk->dependency_count)
            bind_to_library(L, &empty_library);
    }
    if (native) {
        lua_pushcfunction(L, native->func);
        lua_call(L, 0, 1);
    }
    if (chunk)
        lua_call(L, native ? 1 : 0, 1);
    store_loaded(L, key);
    return true;
}

MAY_RAISE static int raise_module_not_found(lua_State *L, const struct library *library,
                                            const char *name)
{
    const struct builtin_modules *builtins = sandbox_from_state(L)->script->builtins;
    struct suggestion suggestion = {.query = name};
    for (size_t i = 0; i < builtins->native_count; i++)
        suggestion_add_candidate(&suggestion, builtins->native[i].name);
    for (; library; library = library->parent)
        for (size_t i = 0; i < library->count; i++)
            suggestion_add_candidate(&suggestion, library->modules[i].name);
    if (suggestion.best_match)
        return luaL_error(L, "there is no module \"%s\"; did you mean \"%s\"?", name,
                          suggestion.best_match);
    return luaL_error(L, "there is no module \"%s\"; put your own in _lib/%s.lua", name,
                      luaL_gsub(L, name, ".", "/"));
}

MAY_RAISE static int l_require(lua_State *L)
{
    static char loading;
    struct sandbox *sandbox = sandbox_from_state(L);
    const char *name = luaL_checkstring(L, 1);
    const struct library *first = lua_touserdata(L, BINDING_UPVALUE);
    const struct library *library = first = first ? first : sandbox->script->library;
    const struct chunk *chunk = library_find(&library, name);
    if (!chunk)
        return modules_push_built_in(L, name) ? 1 : raise_module_not_found(L, first, name);
    if (push_loaded(L, chunk))
        return lua_touserdata(L, -1) == &loading
                   ? luaL_error(L, "the module \"%s\" requires itself, or failed before", name)
                   : 1;
    if (chunk == sandbox->over_limit_module)
        return luaL_error(L, "%s exceeded a time or memory limit while loading", chunk->name);
    const struct chunk *parent = sandbox->loading_module;
    sandbox->loading_module = chunk;
    lua_pushlightuserdata(L, &loading);
    store_loaded(L, chunk);
    modules_load_chunk(L, chunk);
    if (library != sandbox->script->library)
        bind_to_library(L, library);
    lua_call(L, 0, 1);
    sandbox->loading_module = parent;
    if (lua_isnil(L, -1))
        return luaL_error(L, "%s returns nothing; end it with return M", chunk->name);
    store_loaded(L, chunk);
    return 1;
}

MAY_RAISE void modules_push_require(lua_State *L, const struct library *library)
{
    lua_pushlightuserdata(L, (void *)library);
    binding_push_with(L, l_require);
}

/* Returns true only on the first call for a `chunk` that is loaded. */
MAY_RAISE static bool is_newly_loaded(lua_State *L, const struct chunk *chunk)
{
    int top = lua_gettop(L);
    bool is_new = chunk && push_loaded(L, chunk) && !push_loaded(L, &chunk->dependencies);
    if (is_new)
        store_loaded(L, &chunk->dependencies);
    lua_settop(L, top);
    return is_new;
}

/* Skips a missing dependency, which third-party libraries often treat as optional. */
MAY_RAISE static void require_recursively(lua_State *L, const struct library *library,
                                          const char *name)
{
    modules_push_require(L, library);
    lua_pushstring(L, name);
    lua_call(L, 1, 0);
    const struct chunk *chunk = library_find(&library, name);
    if (!is_newly_loaded(L, chunk))
        return;
    for (size_t i = 0; i < chunk->dependency_count; i++)
        if (library_find(&(const struct library *){library}, chunk->dependencies[i].name))
            require_recursively(L, library, chunk->dependencies[i].name);
}

MAY_RAISE void modules_require(lua_State *L, const char *name)
{
    require_recursively(L, sandbox_from_state(L)->script->library, name);
}

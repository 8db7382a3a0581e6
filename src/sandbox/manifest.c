#include "sandbox/manifest.h"
#include "sandbox/globals.h"
#include "sandbox/modules.h"
#include "sandbox/value.h"

struct run_context {
    struct call call;
    struct arena *arena;
    struct tool_manifest *out;
};

static const struct chunk *find_library_module(const struct library *library,
                                               const struct dependency *dependency)
{
    return library_find(&library, dependency->name);
}

uint64_t manifest_compute_dependency_hash(const struct library *library, const struct chunk *chunk)
{
    uint64_t hash = (uintptr_t)library;
    for (size_t i = 0; i < chunk->dependency_count; i++) {
        const struct chunk *module = find_library_module(library, &chunk->dependencies[i]);
        if (module)
            hash = hash * 0x9E3779B97F4A7C15 + (uintptr_t)module;
    }
    return hash;
}

MAY_RAISE static int open_state(lua_State *L)
{
    globals_open(L);
    modules_push_built_in(L, "schema");
    return 0;
}

MAY_RAISE static int load_library_modules(lua_State *L)
{
    const struct script *script = sandbox_from_state(L)->script;
    struct run_context *run_context = lua_touserdata(L, 1);
    for (size_t i = 0; i < script->chunk.dependency_count; i++) {
        const struct dependency *dependency = &script->chunk.dependencies[i];
        run_context->out->line = dependency->line;
        if (find_library_module(script->library, dependency))
            modules_require(L, dependency->name);
    }
    /* Collect before the snapshot, or each file would collect the same garbage. */
    lua_gc(L, LUA_GCCOLLECT);
    return 0;
}

MAY_RAISE static int read_manifest(lua_State *L)
{
    struct run_context *run_context = lua_touserdata(L, 1);
    struct tool_manifest *out = run_context->out;
    script_push_tool(L, &out->line);
    const void *handler = luaL_testudata(L, 3, NATIVE_HANDLER_CLASS);
    if (handler)
        out->native_handler =
            memcpy(arena_alloc_uninitialized(run_context->arena, lua_rawlen(L, 3)), handler,
                   lua_rawlen(L, 3));
    out->http_route = arena_copy_string(run_context->arena, luaL_testudata(L, 3, HTTP_ROUTE_CLASS));
    /* Replace `run` with its type, so that it is validated with the other fields. */
    if (!lua_isnil(L, 3)) {
        bool is_callable = handler || out->http_route || lua_isfunction(L, 3);
        lua_pushliteral(L, "run");
        lua_pushstring(L, is_callable ? "function" : "something else");
        lua_rawset(L, 2);
    }
    static const char *const callback_names[] = {"approval", "complete"};
    for (size_t i = 0; i < COUNT(callback_names); i++) {
        if (value_get_raw_field(L, 2, callback_names[i]) != LUA_TFUNCTION)
            continue;
        lua_pushstring(L, callback_names[i]);
        lua_pushliteral(L, "function");
        lua_rawset(L, 2);
    }
    lua_pushnil(L);
    while (lua_next(L, 2)) {
        /* A misspelt `run` is better reported by its name than as a value that is not JSON. */
        if (lua_isfunction(L, -1) || luaL_testudata(L, -1, NATIVE_HANDLER_CLASS) ||
            luaL_testudata(L, -1, HTTP_ROUTE_CLASS)) {
            lua_pushvalue(L, -2);
            lua_pushinteger(L, 0);
            lua_rawset(L, 2);
        }
        lua_pop(L, 1);
    }
    out->fields =
        json_copy(run_context->arena, value_to_tree(L, 2, "the tool's table", SECRETS_REJECT));
    return 0;
}

static bool create_state(struct manifest_loader *loader, struct run_context *run_context,
                         const struct script *script)
{
    struct sandbox *sandbox = loader->sandbox = sandbox_create();
    if (!sandbox)
        return call_fail_busy(&run_context->call);
    if (script_enter(sandbox, &run_context->call, script, open_state, nullptr) &&
        heap_save(&sandbox->heap, &loader->without_modules))
        return true;
    sandbox_free(sandbox);
    loader->sandbox = nullptr;
    return call_fail_busy(&run_context->call);
}

static bool load_modules(struct manifest_loader *loader, struct run_context *run_context,
                         const struct script *script)
{
    struct sandbox *sandbox = loader->sandbox;
    uint64_t dependency_hash = manifest_compute_dependency_hash(script->library, &script->chunk);
    heap_restore(&sandbox->heap, dependency_hash == loader->dependency_hash
                                     ? &loader->with_modules
                                     : &loader->without_modules);
    if (dependency_hash == loader->dependency_hash)
        return true;
    loader->dependency_hash = 0;
    if (!script_enter(sandbox, &run_context->call, script, load_library_modules, run_context)) {
        /* Record the module, or each tool that requires it would run until the same limit. */
        if (run_context->call.error.kind == ERROR_LIMIT)
            sandbox->over_limit_module = sandbox->loading_module;
        return false;
    }
    if (heap_save(&sandbox->heap, &loader->with_modules))
        loader->dependency_hash = dependency_hash;
    return true;
}

bool manifest_loader_read(struct tool_manifest *out, struct manifest_loader *loader,
                          struct arena *arena, const struct script *script)
{
    /* No deadline: without I/O the CPU limit suffices, and system load cannot fail a file. */
    struct run_context run_context = {{.arena = arena, .deadline_ms = INT64_MAX / 2}, arena, out};
    *out = (struct tool_manifest){};
    if ((loader->sandbox || create_state(loader, &run_context, script)) &&
        load_modules(loader, &run_context, script) &&
        script_enter(loader->sandbox, &run_context.call, script, read_manifest, &run_context))
        return true;
    const struct sandbox *sandbox = loader->sandbox;
    if (sandbox && sandbox->line)
        out->line = sandbox->line;
    if (sandbox && sandbox->unencodable_key[0])
        out->error_field = arena_copy_string(arena, sandbox->unencodable_key);
    out->error =
        chunk_strip_position(run_context.call.error.message, script->chunk.name, &out->line);
    if (sandbox && sandbox->loading_module && run_context.call.error.kind == ERROR_LIMIT)
        out->error = arena_format(arena, "%s: %s", sandbox->loading_module->name, out->error);
    return false;
}

void manifest_loader_close(struct manifest_loader *loader)
{
    if (loader->sandbox)
        sandbox_free(loader->sandbox);
    heap_free_snapshot(&loader->without_modules);
    heap_free_snapshot(&loader->with_modules);
}

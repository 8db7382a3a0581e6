#include "bindings/support/registry.h"
#include "base/embedded.h"
#include <pthread.h>

#define ENTRY(name) int module_##name(lua_State *L);
#include "bindings.inc"
#undef ENTRY

static const luaL_Reg native_modules[] = {
#define ENTRY(name) {#name, module_##name},
#include "bindings.inc"
#undef ENTRY
};

static struct builtin_modules modules = {.native = native_modules,
                                         .native_count = COUNT(native_modules)};

static void compile_lua_modules()
{
    static struct arena arena;
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (!span_starts_with(span_from_string(file->path), "bindings/lua/"))
            continue;
        const char *name = file->path + strlen("bindings/lua/");
        struct library_module module = {
            .name = arena_copy(&arena, (struct span){name, strlen(name) - strlen(".lua")})};
        chunk_compile(&module.chunk, &arena, arena_format(&arena, BUILT_IN_DIRECTORY "%s", name),
                      file->content);
        ARENA_PUSH(&arena, modules.lua.modules, modules.lua.count) = module;
    }
}

const struct builtin_modules *bindings_get_modules()
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_lua_modules);
    return &modules;
}

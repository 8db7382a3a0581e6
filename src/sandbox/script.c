#include "sandbox/script.h"
#include "sandbox/context.h"
#include "sandbox/globals.h"
#include "sandbox/modules.h"
#include "sandbox/pool.h"
#include "sandbox/value.h"

static const char run_key, approval_key, complete_key, context_key;

struct run_context {
    const void *function_key;
    struct arena *arena;
    const cJSON *args;
    struct tool_result *result;
};

uint64_t script_new_id()
{
    static atomic_uint_fast64_t last_id;
    return ++last_id;
}

void script_evict_states(const struct script *script)
{
    for (struct sandbox *sandbox; (sandbox = pool_acquire(script->id));)
        sandbox_free(sandbox);
}

bool script_enter(struct sandbox *sandbox, struct call *call, const struct script *script,
                  lua_CFunction body, void *argument)
{
    sandbox->script = script;
    sandbox->loading_module = nullptr;
    sandbox->io_disabled_reason = "while the file loads; move it into run";
    return sandbox_run(sandbox, call, body, argument);
}

/* Outside bindings only Lua runs, and no hook fires in its collector, so allow interruption. */
MAY_RAISE static void call_tool_code(lua_State *L, int argument_count)
{
    sandbox_from_state(L)->interruptible = true;
    lua_call(L, argument_count, 1);
    sandbox_from_state(L)->interruptible = false;
}

MAY_RAISE void script_push_tool(lua_State *L, int *line)
{
    const struct chunk *chunk = &sandbox_from_state(L)->script->chunk;
    for (size_t i = 0; i < chunk->dependency_count; i++) {
        *line = chunk->dependencies[i].line;
        modules_require(L, chunk->dependencies[i].name);
    }
    *line = 0;
    modules_load_chunk(L, chunk);
    call_tool_code(L, 0);
    if (!lua_istable(L, -1))
        luaL_error(L, "the file must end with return { description = ..., run = ... }");
    value_get_raw_field(L, -1, "run");
}

MAY_RAISE static int load_script(lua_State *L)
{
    globals_open(L);
    script_push_tool(L, &(int){});
    if (lua_type(L, -1) == LUA_TUSERDATA) { /* see NATIVE_HANDLER_CLASS */
        lua_getiuservalue(L, -1, 1);
        lua_remove(L, -2);
    }
    lua_rawsetp(L, LUA_REGISTRYINDEX, &run_key);
    value_get_raw_field(L, -1, "approval");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &approval_key);
    value_get_raw_field(L, -1, "complete");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &complete_key);
    context_push(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &context_key);
    lua_settop(L, 0);
    lua_gc(L, LUA_GCCOLLECT);
    return 0;
}

MAY_RAISE static int run_script(lua_State *L)
{
    struct run_context *run_context = lua_touserdata(L, 1);
    struct sandbox *sandbox = sandbox_from_state(L);
    sandbox->io_disabled_reason =
        sandbox->script->is_indirect_io_only ? context_indirect_io_reason : nullptr;
    globals_reseed(L);
    lua_rawgetp(L, LUA_REGISTRYINDEX, run_context->function_key);
    value_push(L, run_context->args);
    lua_rawgetp(L, LUA_REGISTRYINDEX, &context_key);
    context_fill(L);
    call_tool_code(L, 2);
    run_context->result->json =
        value_to_json(L, 2, run_context->arena, "the result", SECRETS_REJECT);
    run_context->result->is_content = luaL_getmetafield(L, 2, "__content") != LUA_TNIL;
    return 0;
}

static struct sandbox *acquire_sandbox(struct call *call, const struct script *script)
{
    struct sandbox *sandbox = pool_acquire(script->id);
    if (sandbox)
        return sandbox;
    if (!(sandbox = sandbox_create())) {
        call_fail_busy(call);
        return nullptr;
    }
    if (!script_enter(sandbox, call, script, load_script, nullptr)) {
        sandbox_free(sandbox);
        return nullptr;
    }
    if (heap_save(&sandbox->heap, &sandbox->snapshot))
        sandbox->snapshot_script_id = script->id;
    return sandbox;
}

static bool run_function(struct tool_result *result, struct call *call, const struct script *script,
                         const void *function_key, const cJSON *args)
{
    struct sandbox *sandbox = acquire_sandbox(call, script);
    if (!sandbox)
        return false;
    struct run_context run_context = {function_key, call->arena, args, result};
    bool ok = script_enter(sandbox, call, script, run_script, &run_context);
    pool_release(sandbox);
    return ok;
}

bool script_run(struct tool_result *result, struct call *call, const struct script *script,
                const cJSON *args)
{
    return run_function(result, call, script, &run_key, args);
}

bool script_run_approval(struct tool_result *result, struct call *call, const struct script *script,
                         const cJSON *args)
{
    return run_function(result, call, script, &approval_key, args);
}

bool script_run_complete(struct tool_result *result, struct call *call, const struct script *script,
                         const cJSON *args)
{
    return run_function(result, call, script, &complete_key, args);
}

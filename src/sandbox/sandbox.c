#include "sandbox/sandbox.h"
#include "base/interrupt.h"
#include "base/os/thread.h"
#include "core/settings.h"
#include "sandbox/errors.h"
#include <stdckdint.h>
#include <stdlib.h>

static thread_local struct sandbox *volatile innermost;
static thread_local uintptr_t outermost_frame;

enum run_status { RUN_RETURNED, RUN_RAISED, RUN_ABORTED };

static bool is_limit_exceeded(const struct sandbox *sandbox)
{
    return sandbox->watch.overrun || sandbox->failed_allocation_size;
}

/* Clears `interruptible` first, or another signal could jump to a frame that has returned. */
[[noreturn]] MAY_RAISE static void abort_run(struct sandbox *sandbox)
{
    sandbox->interruptible = false;
    siglongjmp(sandbox->abort_jump, RUN_ABORTED);
}

MAY_RAISE static void abort_if_limit_exceeded(lua_State *L, lua_Debug *)
{
    struct sandbox *sandbox = sandbox_from_state(L);
    /* Clear the hook first, so that a signal that sets it again is not lost. */
    lua_sethook(L, nullptr, 0, 0);
    if (!is_limit_exceeded(sandbox))
        return;
    sandbox->line = errors_get_script_line(L);
    abort_run(sandbox);
}

static void arm_hook(struct sandbox *sandbox)
{
    lua_sethook(sandbox->L, abort_if_limit_exceeded, LUA_MASKCOUNT | LUA_MASKCALL, 1);
}

/* The first signal sets a hook. A second means that the thread is inside one C function, where no
 * hook fires. Jumping out is safe from Lua's pure functions, such as string.find. */
static void handle_interrupt_signal(int)
{
    struct sandbox *sandbox = innermost;
    if (sandbox && sandbox->interrupted && sandbox->interruptible)
        abort_run(sandbox);
    for (; sandbox; sandbox = sandbox->parent) {
        if (sandbox->watch.overrun) {
            sandbox->interrupted = true;
            arm_hook(sandbox);
        }
    }
}

MAY_RAISE void sandbox_check_time(lua_State *L)
{
    if (sandbox_from_state(L)->watch.overrun)
        abort_if_limit_exceeded(L, nullptr);
}

void sandbox_begin_interruptible(lua_State *L)
{
    interrupt_flag = &sandbox_from_state(L)->watch.overrun;
}

MAY_RAISE void sandbox_end_interruptible(lua_State *L)
{
    interrupt_flag = nullptr;
    sandbox_check_time(L);
}

static void *reallocate_block(void *context, void *block, size_t old_size, size_t new_size)
{
    struct sandbox *sandbox = context;
    sig_atomic_t was_interruptible = sandbox->interruptible;
    sandbox->interruptible = false;
    void *result = heap_resize(&sandbox->heap, block, block ? old_size : 0, new_size);
    /* After a failed allocation, Lua collects garbage and retries. The hook aborts the run only if
     * the retry also fails. */
    if (new_size && !result && sandbox->L) {
        sandbox->failed_allocation_size = new_size;
        arm_hook(sandbox);
    } else if (new_size == sandbox->failed_allocation_size) {
        sandbox->failed_allocation_size = 0;
    }
    sandbox->interruptible = was_interruptible;
    return result;
}

struct sandbox *sandbox_create()
{
    struct sandbox *sandbox = alloc_or_abort(sizeof *sandbox);
    if (!heap_open(&sandbox->heap, settings.lua_bytes)) {
        free(sandbox);
        return nullptr;
    }
    sandbox->L = lua_newstate(reallocate_block, sandbox);
    if (!sandbox->L) {
        sandbox_free(sandbox);
        return nullptr;
    }
    *(struct sandbox **)lua_getextraspace(sandbox->L) = sandbox;
    return sandbox;
}

void sandbox_free(struct sandbox *sandbox)
{
    heap_close(&sandbox->heap);
    heap_free_snapshot(&sandbox->snapshot);
    free(sandbox);
}

static bool fail_limit_exceeded(const struct sandbox *sandbox, struct call *call)
{
    if (sandbox->watch.overrun == LIMIT_KIND_DEADLINE)
        return call_fail_timeout(call);
    if (sandbox->watch.overrun)
        return call_fail(call, ERROR_LIMIT,
                         "The tool exceeded Lua's CPU time limit of %ju ms (SOLUA_LUA_MS)",
                         (uintmax_t)settings.lua_ms);
    if (sandbox->heap.over_budget)
        return call_fail_busy(call);
    return call_fail(call, ERROR_LIMIT,
                     "The tool exceeded Lua's memory limit of %ju bytes (SOLUA_LUA_BYTES)",
                     (uintmax_t)settings.lua_bytes);
}

void sandbox_retain_error(struct sandbox *sandbox)
{
    arena_free(&sandbox->error_arena);
    sandbox->raised = sandbox->call->error;
    sandbox->error_arena = sandbox->scratch;
    sandbox->scratch = (struct arena){};
}

MAY_RAISE void sandbox_exit(lua_State *L)
{
    struct sandbox *sandbox = sandbox_from_state(L);
    sandbox->interruptible = false;
    sandbox_retain_error(sandbox);
    siglongjmp(sandbox->abort_jump, RUN_RAISED);
}

static enum run_status run_protected(struct sandbox *sandbox, lua_CFunction body, void *argument)
{
    switch (sigsetjmp(sandbox->abort_jump, 0)) {
    case RUN_RAISED:
        return RUN_RAISED;
    case RUN_ABORTED:
        return RUN_ABORTED;
    default:
        break;
    }
    innermost = sandbox;
    lua_State *L = sandbox->L;
    lua_settop(L, 0);
    lua_pushcfunction(L, errors_record);
    lua_pushcfunction(L, body);
    lua_pushlightuserdata(L, argument);
    int status = lua_pcall(L, 1, 0, 1);
    sandbox->interruptible = false;
    if (status == LUA_ERRMEM || sandbox->failed_allocation_size)
        return RUN_ABORTED;
    if (status == LUA_ERRERR) {
        errors_fail_overflow(sandbox->call);
        sandbox_retain_error(sandbox);
    }
    return status == LUA_OK ? RUN_RETURNED : RUN_RAISED;
}

bool sandbox_run(struct sandbox *sandbox, struct call *call, lua_CFunction body, void *argument)
{
    /* Each nested state may use a quarter of the thread's stack, and counts only its own use. */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (!innermost)
        outermost_frame = frame;
    if (outermost_frame - frame > THREAD_STACK_BYTES / 2)
        return errors_fail_overflow(call);

    struct arena *arena = call->arena;
    call->arena = &sandbox->scratch;
    sandbox->call = call;
    sandbox->parent = innermost;
    sandbox->line = 0;
    sandbox->unencodable_key[0] = '\0';
    sandbox->failed_allocation_size = 0;
    sandbox->interruptible = sandbox->interrupted = false;
    watchdog_register(&sandbox->watch, innermost ? &innermost->watch : nullptr, call->deadline_ms,
                      handle_interrupt_signal);
    enum run_status run_status = run_protected(sandbox, body, argument);
    innermost = sandbox->parent;
    watchdog_unregister(&sandbox->watch);

    call->arena = arena;
    struct call_error *error = &call->error;
    if (run_status == RUN_RAISED) {
        *error = sandbox->raised;
        error->message = arena_copy(arena, span_from_string(error->message));
        error->data.data = error->data.data ? arena_copy(arena, error->data) : nullptr;
        arena_transfer_reservation(arena, &sandbox->error_arena);
    } else if (run_status == RUN_ABORTED) {
        fail_limit_exceeded(sandbox, call);
    } else {
        *error = (struct call_error){};
    }
    arena_free(&sandbox->scratch);
    arena_free(&sandbox->error_arena);
    return run_status == RUN_RETURNED;
}

/* A Lua state with limits on memory, CPU time and wall time.
 *
 * Exceeding a limit is never a Lua error, which pcall could catch: the run is aborted with a long
 * jump. See sandbox/raise.h. */
#pragma once
#include "core/call.h"
#include "sandbox/heap.h"
#include "sandbox/raise.h"
#include "sandbox/watchdog.h"
#include <lua.h>
#include <setjmp.h>
#include <signal.h>

struct chunk;
struct script;

struct sandbox {
    lua_State *L;
    struct heap heap;
    struct heap_snapshot snapshot;
    uint64_t snapshot_script_id;           /* the script that `snapshot` has loaded; 0 if none */
    const struct chunk *over_limit_module; /* exceeded a limit while loading; not run again */

    /* The remaining members are set for each run. */
    struct call *call;
    const struct script *script;
    struct arena scratch; /* replaces the call's arena; emptied as each binding starts */
    const char
        *io_disabled_reason; /* completes "this cannot be used ..."; nullptr if I/O is allowed */
    int line;                /* in the script's own file, when it failed; 0 if unknown */
    const struct chunk *loading_module;
    char unencodable_key[64]; /* the top-level key of a value that failed to convert to JSON */
    struct call_error raised; /* the error that ends the run */
    struct arena error_arena; /* keeps `raised` valid while __close handlers run */
    struct watchdog_entry watch;
    struct sandbox *parent; /* the tool that called this one */
    sigjmp_buf abort_jump;
    volatile sig_atomic_t interruptible, interrupted;
    size_t failed_allocation_size;
};

/* Returns a sandbox with no globals, or nullptr if memory is exhausted. */
struct sandbox *sandbox_create();
void sandbox_free(struct sandbox *sandbox);

static inline struct sandbox *sandbox_from_state(lua_State *L)
{
    return *(struct sandbox **)lua_getextraspace(L);
}

/* Calls `body` with `argument` as a light userdata, under the limits. If it raises an error or
 * exceeds a limit, sets `call->error` and returns false; the heap must then be restored or freed.
 */
[[nodiscard]] bool sandbox_run(struct sandbox *sandbox, struct call *call, lua_CFunction body,
                               void *argument);

/* Ends the run as a failure with `call->error`, which may be empty. pcall cannot catch it. */
[[noreturn]] MAY_RAISE void sandbox_exit(lua_State *L);
/* Aborts the run if a time limit is exceeded. Call it in a binding's loops. */
MAY_RAISE void sandbox_check_time(lua_State *L);
/* Enclose CPU-bound code that does no I/O and never calls Lua. If a time limit is exceeded, that
 * code returns early, and sandbox_end_interruptible() aborts the run. */
void sandbox_begin_interruptible(lua_State *L);
MAY_RAISE void sandbox_end_interruptible(lua_State *L);
/* Saves `sandbox->call->error` as the error that the run ends with. */
void sandbox_retain_error(struct sandbox *sandbox);

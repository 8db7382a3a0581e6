/* Running a tool's file. Safe from any thread. */
#pragma once
#include "sandbox/chunk.h"
#include "sandbox/sandbox.h"
#include "json/json.h"

/* A script and its library must outlive its runs. */
struct script {
    uint64_t id; /* from script_new_id */
    struct chunk chunk;
    const struct library *library;
    const struct builtin_modules *builtins;
    bool is_indirect_io_only; /* its only I/O is ctx.call */
};

uint64_t script_new_id();
/* Frees the idle states of a script that will not run again. */
void script_evict_states(const struct script *script);

struct tool_result {
    struct span json;
    bool is_content; /* `json` is {"content": [...]}, created with the content module */
    bool is_held;    /* `json` is {awaitingApproval, ...}, and the tool did not finish */
};

/* Calls `run(args, ctx)` in a fresh state. */
[[nodiscard]] bool script_run(struct tool_result *result, struct call *call,
                              const struct script *script, const cJSON *args);

/* As script_run(), for the function `approval(args, ctx)`. */
[[nodiscard]] bool script_run_approval(struct tool_result *result, struct call *call,
                                       const struct script *script, const cJSON *args);

/* As script_run(), for the function `complete(args, ctx)`. */
[[nodiscard]] bool script_run_complete(struct tool_result *result, struct call *call,
                                       const struct script *script, const cJSON *args);

/* As sandbox_run(), for `script`. I/O is disabled until `body` clears `io_disabled_reason`. */
[[nodiscard]] bool script_enter(struct sandbox *sandbox, struct call *call,
                                const struct script *script, lua_CFunction body, void *argument);
/* Runs the script's file, and pushes its table and then its `run`. Its dependencies are loaded
 * first, to detect an error in one that only `run` requires; `*line` is the line of the `require`
 * being loaded, or 0. */
MAY_RAISE void script_push_tool(lua_State *L, int *line);

/* Runs Lua files that are compiled into the binary, in the same sandbox as tools. Thread-safe. */
#pragma once
#include "sandbox/script.h"

/* Define one as a static variable, with only `path` set. The file returns `{ run = function }`. */
struct embedded_script {
    const char *path; /* relative to src/ */
    struct script script;
};

/* Calls the script's `run(args)` and stores its result in `json`, which lives in `call->arena`.
 * Fails `call` if the script exceeds a sandbox limit. */
[[nodiscard]] bool embedded_script_run(struct span *json, struct call *call,
                                       struct embedded_script *embedded, const cJSON *args);

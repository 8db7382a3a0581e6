/* The interface through which a script calls other tools. The tool layer implements it. */
#pragma once
#include "approval/decision.h"

struct dispatcher {
    struct snapshot *snapshot; /* the tool set that the call and its nested calls use */
    /* Calls the tool `name` with `args`, and stores its JSON in `result`. */
    bool (*invoke)(struct span *result, struct call *call, const char *name, struct cJSON *args);
    const struct registration_hooks *registration_hooks;
    approval_runner *run_approved;
    const struct tool *provider; /* the prompt or resource that is the outermost call, or nullptr */
    bool is_completion;          /* `provider` runs its `complete`, and not its `run` */
};

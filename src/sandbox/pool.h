/* Idle sandboxes, each restored to the moment after its script loaded. Safe from any thread. */
#pragma once
#include "sandbox/sandbox.h"

/* Returns an idle sandbox for `script_id`, or nullptr. */
struct sandbox *pool_acquire(uint64_t script_id);
/* Restores `sandbox` and adds it to the pool, or frees it if it has no snapshot. */
void pool_release(struct sandbox *sandbox);

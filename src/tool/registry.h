/* The snapshot that this process serves: tools from files plus registered tools. Thread-safe. */
#pragma once
#include "tool/snapshot.h"

/* Returns the current snapshot, which the caller releases. Call registry_set_files first. */
struct snapshot *registry_acquire_snapshot();
/* Returns the generation as soon as it differs from `known_generation`, or after `timeout_ms`. */
uint64_t registry_wait_for_change(uint64_t known_generation, int timeout_ms);
/* Returns a bit for each `enum tool_kind` that changed after `*generation`, and updates that. */
unsigned registry_poll_changes(uint64_t *generation);

/* Logs load errors and each tool that is loaded or removed. Call it before other threads start. */
void registry_enable_logging();
/* Replaces the tools from files. `files` must stay referenced until the next call returns. */
void registry_set_files(struct snapshot *files);
/* Replaces the registered tools, and takes over the caller's reference to each of `tools`. */
void registry_set_registered(struct tool_list tools);

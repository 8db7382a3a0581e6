/* From a source file to a tool. */
#pragma once
#include "sandbox/manifest.h"
#include "tool/loader/modules.h"

/* Replaces the source's tool, or keeps it and sets the source's error. For a module it only sets
 * the error. Different sources may load on different threads. */
void source_load(struct source *source, struct manifest_loader *manifest_loader,
                 struct library_set *library_set, bool mock_secrets);

/* Returns nullptr if `name` is a valid tool name, or else an error message. */
const char *tool_validate_name(const char *name);

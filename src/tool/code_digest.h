/* Identifies the code that a tool runs. */
#pragma once
#include "tool/tool.h"

/* Returns a SHA-256, in hex, over the file of `tool` and each _lib module that it can load. */
const char *tool_compute_code_digest(struct arena *arena, const struct tool *tool);

/* The modules that a Lua file requires, read from its text. */
#pragma once
#include "sandbox/chunk.h"

/* Sets `chunk->dependencies` and `chunk->has_dynamic_require`. `text` must be valid Lua. */
void require_scan_find_dependencies(struct chunk *chunk, struct arena *arena, const char *text);

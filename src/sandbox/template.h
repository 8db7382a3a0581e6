/* Formats text with a Lua file that is compiled into the binary. The file runs in a new Lua state,
 * outside the sandbox, so it depends on neither the settings nor the memory budget. Thread-safe. */
#pragma once
#include "json/json.h"

/* Runs the file `path`, relative to src/, with `data` as its argument. Returns the string that the
 * file returns, NUL-terminated, in `arena`. `data` contains no null. A Lua error aborts. */
struct span template_render(struct arena *arena, const char *path, const cJSON *data);

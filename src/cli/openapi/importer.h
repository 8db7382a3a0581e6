/* Runs the OpenAPI importer, the Lua files of this directory, outside the sandbox. */
#pragma once
#include "json/json.h"

/* Imports with `options`, as main.lua describes them, and prints a report. Returns nullptr, or an
 * error message in `arena`. */
[[nodiscard]] const char *importer_run(struct arena *arena, const cJSON *options);

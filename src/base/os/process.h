/* Process-wide setup, environment variables, and the location of the installed files. */
#pragma once
#include "base/arena.h"

/* Sets up signals, descriptors and the allocator. Call it once, before any thread starts. */
void process_init();

/* Returns the environment variable `name`, or `default_value` if it is unset or empty. */
const char *process_get_variable(const char *name, const char *default_value);

/* Returns the path of the bundled directory `name`, such as "tools.d": next to the executable in a
 * build, or under share/solua when installed. Returns nullptr if it is in neither location. */
const char *process_find_data_path(struct arena *arena, const char *name);

/* Files from src/ that the build compiles in: pages, templates and Lua modules. */
#pragma once
#include "base/span.h"

struct embedded_file {
    const char *path;
    struct span content;
};

/* Generated; ends with a nullptr path. */
extern const struct embedded_file embedded_files[];

/* Returns the NUL-terminated content of `path`, relative to src/. `data` is nullptr if there is no
 * such file. */
struct span embedded_find(const char *path);

/* Lua files as bytecode, and the libraries that `require` finds them in. */
#pragma once
#include "base/arena.h"

struct chunk {
    const char *name; /* as errors show it: "wallet/balance.lua" */
    struct span bytecode;
    /* Each `require "name"`. Any other use of `require` sets `has_dynamic_require`. */
    struct dependency {
        const char *name;
        int line;
    } *dependencies;
    size_t dependency_count;
    bool has_dynamic_require;
    const char *error; /* nullptr if it compiled; at `line`, if that is not 0 */
    int line;
};

/* Compiles `source`, skipping a byte-order mark. Rejects bytecode. On failure, sets `chunk->error`
 * and returns false. */
bool chunk_compile(struct chunk *chunk, struct arena *arena, const char *name, struct span source);

void chunk_copy(struct chunk *copy, struct arena *arena, const struct chunk *chunk);

/* Splits Lua's "name:12: reason" if it is about the file `name`. Otherwise returns `message`. */
const char *chunk_strip_position(const char *message, const char *name, int *line);

struct library_module {
    const char *name; /* as it is required: "rules.policy" */
    struct chunk chunk;
};

/* The _lib of one tools directory. */
struct library {
    struct library_module *modules;
    size_t count;
    const struct library *parent;
};

/* Searches `*library` and then its parents for `name`. Returns the module and sets `*library` to
 * its library, or returns nullptr. */
const struct chunk *library_find(const struct library **library, const char *name);

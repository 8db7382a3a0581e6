/* Reads a tool's manifest by running its file under the limits of a call, with I/O disabled. */
#pragma once
#include "sandbox/script.h"

/* The class of a userdata that can be a tool's `run`, and that the host executes without a Lua
 * state. Its bytes are opaque to the sandbox, and contain no pointers. Its first user value is the
 * function that script_run() calls, if the host needs Lua after all. */
#define NATIVE_HANDLER_CLASS "route"
/* As NATIVE_HANDLER_CLASS, for a userdata that contains NUL-terminated JSON and has no user value.
 */
#define HTTP_ROUTE_CLASS "http route"

struct tool_manifest {
    cJSON *fields;              /* all but `run` */
    const void *native_handler; /* a copy of `run` if it has NATIVE_HANDLER_CLASS, or nullptr */
    const char *http_route;     /* a copy of `run` if it has HTTP_ROUTE_CLASS, or nullptr */
    const char *error;          /* nullptr on success; at `line`, if that is not 0 */
    int line;
    const char *error_field; /* the field that is not JSON, if that is the error */
};

/* Reads many files with one Lua state, which is restored between them. Zero-initialize it. One
 * thread uses it, and the scripts' libraries must outlive it. */
struct manifest_loader {
    struct sandbox *sandbox;
    struct heap_snapshot without_modules, with_modules;
    uint64_t dependency_hash; /* of the scripts that `with_modules` is for; 0 if none */
};

[[nodiscard]] bool manifest_loader_read(struct tool_manifest *out, struct manifest_loader *loader,
                                        struct arena *arena, const struct script *script);
void manifest_loader_close(struct manifest_loader *loader);

/* Returns a hash that is equal for files that require the same _lib modules. Reading such files
 * consecutively reuses the loaded modules. */
uint64_t manifest_compute_dependency_hash(const struct library *library, const struct chunk *chunk);

/* The Lua files under the tools directories, tracked across scans. */
#pragma once
#include "base/os/directory_watch.h"
#include "tool/tool.h"

enum { MAX_SOURCE_BYTES = 1 << 20 };

struct source {
    const char *path;
    const char *relative; /* within its tools directory: "wallet/balance.lua" */
    const char *name;     /* of the tool, or of the module */
    size_t directory_index;
    bool is_module; /* it is in _lib */

    bool changed; /* in the latest scan */
    char digest[DIGEST_STRING_SIZE];
    struct span text;
    struct chunk chunk; /* its `error` also tells of a file that could not be read */

    /* Set by the loader: the last valid version, and the current version's load error. */
    struct tool *tool;
    char *error;
    int error_line;

    /* Private to sources_scan. */
    struct arena arena, content;
    uint64_t file_identity[5];
    bool seen, was_read, is_identity_stable;
    int64_t missing_since;
};

struct sources {
    const char **directories;
    size_t directory_count;
    struct directory_watch *watch; /* receives each directory; may be nullptr */

    struct source **list; /* sorted by directory, then by path */
    size_t count;
    bool any_changed; /* the latest scan found a new, changed or deleted file */
    bool any_pending; /* a file is missing but not yet treated as deleted */
    struct arena arena;
};

/* Reads new and changed files, or every file if `reread` is set. A missing file stays for a grace
 * period, and is then listed once more, as deleted and `changed`. */
void sources_scan(struct sources *sources, bool reread);
/* Sets the digest and chunk of a newly read `source`. Thread-safe for distinct sources. */
void source_compile(struct source *source);
bool source_is_deleted(const struct source *source);

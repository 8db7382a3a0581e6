/* An immutable, reference-counted set of all tools. A call retains one, so no reload affects it. */
#pragma once
#include "tool/tool.h"

/* The load result of one file. */
struct file_report {
    const char *path;
    const char *name;        /* nullptr for a module */
    const struct tool *tool; /* the version being served from the file, if any */
    const char *error;       /* "file:line: reason", if its current content is not being served */
};

struct snapshot {
    atomic_uint ref_count;
    struct arena arena;
    uint64_t generation; /* incremented when any list differs from the previous snapshot's */
    uint64_t changed_in[KIND_COUNT]; /* the generation in which each kind last changed */
    struct tool **tools;             /* sorted by name */
    size_t count;
    struct tool_list providers; /* the prompts and resources, which `tools` omits */
    struct file_report *files;  /* each tool file that is not overridden, and each invalid module */
    size_t file_count, error_count;
    struct tool **by_mcp_name;
    struct snapshot *base; /* the owner of `files`, if this is a merged snapshot */
};

/* Returns an empty snapshot whose `by_mcp_name` can contain `capacity` tools. */
struct snapshot *snapshot_new(size_t capacity);
/* Retains `tool`, which may be a provider, and appends it to a snapshot that is being built. */
void snapshot_add(struct snapshot *snapshot, struct tool *tool);
/* Returns the tools of `base`, plus each of `registered` whose name no file has. `previous`, which
 * may be nullptr, determines the generation. */
struct snapshot *snapshot_merge(struct snapshot *base, struct tool_list registered,
                                const struct snapshot *previous);
/* Returns the tools of `base` plus `tool`, which replaces any with the same MCP name. */
struct snapshot *snapshot_with(const struct snapshot *base, struct tool *tool);
/* Accepts nullptr. */
void snapshot_release(struct snapshot *snapshot);

/* Returns the tool whose dotted name or MCP name is `name`, or nullptr. */
const struct tool *snapshot_find(const struct snapshot *snapshot, const char *name);
/* Returns the prompt or resource whose dotted name is `name`, or nullptr. */
const struct tool *snapshot_find_provider(const struct snapshot *snapshot, const char *name);
/* Returns the first of the `tools` of `provider` that `snapshot` lacks, or nullptr. */
const char *snapshot_find_missing_tool(const struct snapshot *snapshot,
                                       const struct tool *provider);

#include "tool/tool.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "tool/library_set.h"
#include <stdlib.h>

char *tool_format_mcp_name(struct arena *arena, const char *name)
{
    return string_replace_byte(arena, span_from_string(name), '.', '_');
}

struct tool *tool_new(const char *name)
{
    struct tool *tool = alloc_or_abort(sizeof *tool);
    tool->ref_count = 1;
    tool->arena.chunk_size = 1024;
    tool->name = tool->permissions.tool = arena_copy(&tool->arena, span_from_string(name));
    tool->mcp_name = tool_format_mcp_name(&tool->arena, name);
    tool->loaded_at = clock_get_unix_ms();
    return tool;
}

struct tool *tool_retain(struct tool *tool)
{
    tool->ref_count++;
    return tool;
}

void tool_release(struct tool *tool)
{
    if (!tool || --tool->ref_count > 0)
        return;
    script_evict_states(&tool->script);
    schema_free(tool->input);
    schema_free(tool->output);
    library_set_release(tool->library_set);
    arena_free(&tool->arena);
    free(tool);
}

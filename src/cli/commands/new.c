#include "base/embedded.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/string.h"
#include "cli/command.h"
#include "core/settings.h"
#include "tool/loader/load.h"
#include "tool/loader/loader.h"
#include "json/write.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLACEHOLDER "@NAME@"

/* Returns whether the loader would find the file for `name` and derive the same name from it. */
static bool is_tool_name(const char *name)
{
    for (struct span part, remainder = span_from_string(name);
         string_split(&part, &remainder, '.');)
        if (!part.len || *part.data == '_')
            return false;
    return strchr(name, '.') && !span_ends_with(span_from_string(name), "_spec") &&
           !tool_validate_name(name);
}

static struct span render_template(struct arena *arena, const char *path, const char *name)
{
    struct buffer text = {.arena = arena};
    const char *remainder = embedded_find(path).data;
    for (const char *cursor; (cursor = strstr(remainder, PLACEHOLDER));
         remainder = cursor + strlen(PLACEHOLDER))
        buffer_append_format(&text, "%.*s%s", (int)(cursor - remainder), remainder, name);
    buffer_append_string(&text, remainder);
    return buffer_to_span(&text);
}

/* Tells lua-language-server where the modules that a tool can require are. */
static struct span build_editor_settings(struct arena *arena, const struct sources *sources)
{
    cJSON *root = json_parse_lenient(arena, embedded_find("cli/templates/luarc.txt"), nullptr);
    cJSON *libraries = json_get(root, "workspace.library");
    const char *definitions = process_find_data_path(arena, "definitions");
    if (definitions)
        json_push_string(arena, libraries, definitions);
    for (size_t i = 0; i + 1 < sources->directory_count; i++) {
        char found[PATH_MAX];
        if (realpath(arena_format(arena, "%s/_lib", sources->directories[i]), found))
            json_push_string(arena, libraries, found);
    }

    struct buffer text = {.arena = arena};
    json_write_pretty(&text, root);
    buffer_append_byte(&text, '\n');
    return buffer_to_span(&text);
}

static bool path_exists(const char *path)
{
    return lstat(path, &(struct stat){}) == 0;
}

static bool create_file(struct arena *arena, const char *path, struct span text)
{
    const char *directory = arena_copy(arena, span_from_range(path, strrchr(path, '/')));
    int file = file_create_directories(directory, 0777)
                   ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                   : -1;
    bool written = file >= 0 && file_write_descriptor(file, text);
    if (written)
        printf("Wrote %s\n", string_format_excerpt(arena, span_from_string(path), PATH_MAX));
    else
        command_fail("Cannot write %s: %s; set SOLUA_TOOLS to a writable directory", path,
                     strerror(errno));
    if (file >= 0)
        close(file);
    return written;
}

/* Returns the path of a loaded tool that a new file for `name` would override, or nullptr. */
static const char *find_existing_tool(struct arena *arena, const char *name)
{
    struct snapshot *snapshot = registry_acquire_snapshot();
    const struct tool *tool = snapshot_find(snapshot, tool_format_mcp_name(arena, name));
    const char *path = tool ? arena_copy(arena, span_from_string(tool->path)) : nullptr;
    snapshot_release(snapshot);
    return path;
}

static int write_files(struct arena *arena, const struct sources *sources, const char *name)
{
    const char *directory = sources->directories[sources->directory_count - 1];
    const char *stem = arena_format(arena, "%s/%s", directory,
                                    string_replace_byte(arena, span_from_string(name), '.', '/'));
    const char *tool = arena_format(arena, "%s.lua", stem);
    const char *spec = arena_format(arena, "%s_spec.lua", stem);
    const char *editor = arena_format(arena, "%s/.luarc.json", directory);
    const char *existing = path_exists(tool)   ? tool
                           : path_exists(spec) ? spec
                                               : find_existing_tool(arena, name);
    if (existing)
        return command_fail("%s already has that name; edit it, or choose another", existing);

    if (!create_file(arena, tool, render_template(arena, "cli/templates/tool.txt", name)) ||
        !create_file(arena, spec, render_template(arena, "cli/templates/spec.txt", name)) ||
        (sources->directory_count > 1 && !path_exists(editor) &&
         !create_file(arena, editor, build_editor_settings(arena, sources))))
        return EXIT_FAILURE;
    printf("\nCall it:  solua call %s name=world\nTest it:  solua test %s\n", name,
           string_format_excerpt(arena, span_from_string(spec), PATH_MAX));
    return EXIT_SUCCESS;
}

static int run_new(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    if (invocation->argument_count != 1 || !is_tool_name(invocation->arguments[0]))
        return command_fail_usage(invocation,
                                  "Name one tool, such as weather.today: letters, digits, _ and -, "
                                  "with no part that starts with _, and no _spec at the end");
    size_t directory_count = settings.tool_directory_count;
    const char *last = directory_count ? settings.tool_directories[directory_count - 1] : nullptr;
    if (last && !file_create_directories(last, 0777))
        return command_fail("Cannot create %s: %s", last, strerror(errno));

    struct sources sources = {};
    const char *error_message = loader_find_directories(&sources, arena);
    if (error_message || (error_message = loader_start(arena, (struct loader_options){})))
        return command_fail("%s", error_message);
    return write_files(arena, &sources, invocation->arguments[0]);
}

const struct command command_new = {
    .name = "new",
    .usage = "GROUP.NAME [OPTION...]",
    .summary = "Write a new tool and its spec",
    .details =
        "They go in the last directory of SOLUA_TOOLS, with a .luarc.json that gives editors\n"
        "completion. With no SOLUA_TOOLS they go in tools.d. No file is overwritten.",
    .run = run_new,
};

#include "base/os/process.h"
#include "base/string.h"
#include "cli/command.h"
#include "cli/openapi/importer.h"
#include "core/settings.h"
#include "net/url.h"

enum { MAX_GROUP_BYTES = 24 };

/* The group is also the prefix of environment variables, and a part of module names. */
static bool is_group_name(const char *name)
{
    for (const char *cursor = name; *cursor; cursor++)
        if (!string_is_identifier_byte(*cursor) && *cursor != '-')
            return false;
    return isalpha((unsigned char)*name) && strlen(name) <= MAX_GROUP_BYTES;
}

static cJSON *collect_values(const struct invocation *invocation, const char *option)
{
    cJSON *values = json_new_array(invocation->arena);
    for (size_t i = 0; i < invocation->option_count; i++)
        if (strcmp(invocation->options[i].name, option) == 0)
            json_push_string(invocation->arena, values, invocation->options[i].value);
    return values;
}

static int run_import(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *group = command_get_option(invocation, "group");
    const char *base_url = command_get_option(invocation, "base-url");
    if (invocation->argument_count != 2 || strcmp(invocation->arguments[0], "openapi") != 0)
        return command_fail_usage(invocation, "Name the format, openapi, and one file");
    if (!group || !is_group_name(group))
        return command_fail_usage(invocation,
                                  "--group must be a letter followed by letters, digits, _ and -, "
                                  "up to %d in all",
                                  MAX_GROUP_BYTES);
    if (base_url && (!url_get_origin(arena, base_url, nullptr) || strpbrk(base_url, "?#")))
        return command_fail_usage(invocation,
                                  "--base-url must be an http or https URL with no query");
    cJSON *options = json_new_object(arena);
    json_add_string(arena, options, "path", invocation->arguments[1]);
    json_add_string(arena, options, "group", group);
    json_add_string(arena, options, "base_url", base_url);
    json_add(options, "tags", collect_values(invocation, "tag"));
    json_add(options, "operations", collect_values(invocation, "operation"));
    cJSON *directories = json_add(options, "directories", json_new_array(arena));
    const char *bundled = process_find_data_path(arena, "tools.d");
    if (!bundled)
        return command_fail("Cannot find the bundled tools.d; reinstall solua");
    json_push_string(arena, directories, bundled);
    for (size_t i = 0; i < settings.tool_directory_count; i++)
        json_push_string(arena, directories, settings.tool_directories[i]);
    const char *error_message = importer_run(arena, options);
    return error_message ? command_fail("%s", error_message) : 0;
}

const struct command command_import = {
    .name = "import",
    .usage = "openapi FILE --group NAME [OPTION...]",
    .summary = "Write a tool for each operation of an OpenAPI file",
    .details =
        "FILE is OpenAPI 3.0 or 3.1, in JSON or YAML. The tools, their shared modules and a\n"
        "spec go in the last directory of SOLUA_TOOLS. No edited file is overwritten.",
    .options =
        (const struct command_option[]){
            {"group", "NAME", "The tools' group, and the prefix of their settings"},
            {"tag", "TAG", "Import the operations with this tag; repeats"},
            {"operation", "ID", "Import the operation with this operationId; repeats"},
            {"base-url", "URL", "The API's URL, in place of every server in FILE"},
            {},
        },
    .repeatable_options = "tag,operation",
    .run = run_import,
};

#include "base/os/file.h"
#include "base/string.h"
#include "cli/command.h"
#include "idl/idl.h"
#include "tool/lint.h"
#include "tool/loader/field_line.h"
#include "tool/loader/loader.h"
#include "web3mcp/config.h"
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static void print_warning(struct arena *arena, const struct file_report *file, const char *field,
                          const char *path, const char *message)
{
    struct span text;
    int line =
        file_read(&text, arena, file->path, MAX_SOURCE_BYTES) ? field_line_find(text, field) : 0;
    printf("%s%s: warning: %s %s\n",
           string_format_excerpt(arena, span_from_string(file->path), 1000),
           line ? arena_format(arena, ":%d", line) : "",
           string_format_excerpt(arena, span_from_string(path), 200), message);
}

static size_t print_warnings(const struct file_report *file)
{
    struct arena arena = {};
    struct call call = {.arena = &arena};
    const cJSON *warnings = lint_find_warnings(&call, file->tool->name, file->tool->portable_input);
    size_t count = warnings ? (size_t)cJSON_GetArraySize(warnings) : 1;
    if (!warnings)
        print_warning(&arena, file, "input", "input was not checked:", call.error.message);
    JSON_FOR_EACH (warning, warnings)
        print_warning(&arena, file, json_get_string(warning, "field"),
                      json_get_string(warning, "path"), json_get_string(warning, "message"));
    arena_free(&arena);
    return count;
}

static size_t print_provider_warnings(struct arena *arena, const struct snapshot *snapshot,
                                      const struct file_report *file)
{
    const char *name = snapshot_find_missing_tool(snapshot, file->tool);
    if (name)
        print_warning(arena, file, "tools", name, "is not a tool, so this file is not served");
    return name != nullptr;
}

static const char *get_plural_suffix(size_t count)
{
    return count == 1 ? "" : "s";
}

/* A config's JSON, or a complete config account, as `solana account --output-file` saves it. */
static int check_web3mcp(struct arena *arena, const char *path)
{
    struct call call = {.arena = arena};
    struct span bytes;
    if (!file_read(&bytes, arena, path, MAX_SOURCE_BYTES))
        return command_fail("Cannot read %s: %s", path, strerror(errno));
    const struct config *config = config_is_account(bytes)
                                      ? config_from_account(arena, &call, bytes)
                                      : config_from_payload(arena, &call, bytes);
    path = string_format_excerpt(arena, span_from_string(path), 1000);
    if (!config) {
        printf("%s: %s\n", path, call.error.message);
        return EXIT_FAILURE;
    }
    printf("%s: a valid Web3MCP %s config for %s, with %zu tool%s\n", path, config->version,
           pubkey_to_string(arena, &config->program), config->tool_count,
           get_plural_suffix(config->tool_count));
    for (size_t i = 0; i < config->tool_count; i++)
        printf("  %-12s %s\n", config->tools[i].is_read ? "accountRead" : "instruction",
               config->tools[i].name);
    return EXIT_SUCCESS;
}

/* Returns nullptr, or why the IDL file `name` in `directory` is unusable. */
static const char *validate_idl_file(struct arena *arena, const char *directory, const char *name)
{
    const char *path = arena_format(arena, "%s/%s", directory, name);
    const char *label =
        arena_format(arena, "%s: it", string_format_excerpt(arena, span_from_string(path), 1000));
    struct call call = {.arena = arena};
    struct pubkey program;
    struct span text;
    if (!pubkey_parse(&program, (struct span){name, strlen(name) - strlen(".json")}))
        return arena_format(arena, "%s is never used; name it <programId>.json", label);
    if (!file_read(&text, arena, path, IDL_MAX_TEXT_BYTES))
        return arena_format(arena, "%s cannot be read: %s", label, strerror(errno));
    return idl_parse(arena, &call, label, text) ? nullptr : call.error.message;
}

static int is_json_file(const struct dirent *entry)
{
    return *entry->d_name != '.' && span_ends_with(span_from_string(entry->d_name), ".json");
}

static size_t print_idl_errors(const char *directory)
{
    struct dirent **entries = nullptr;
    size_t errors = 0;
    int count = scandir(directory, &entries, is_json_file, alphasort);
    for (int i = 0; i < count; i++) {
        struct arena arena = {};
        const char *error_message = validate_idl_file(&arena, directory, entries[i]->d_name);
        if (error_message)
            puts(error_message);
        errors += error_message != nullptr;
        arena_free(&arena);
        free(entries[i]);
    }
    free(entries);
    return errors;
}

static int run_check(const struct invocation *invocation)
{
    if (invocation->argument_count)
        return command_fail_usage(invocation,
                                  "check takes only options; name a directory with --tools");
    const char *config = command_get_option(invocation, "web3mcp");
    if (config && command_get_option(invocation, "tools"))
        return command_fail_usage(invocation, "check --web3mcp takes no --tools: it loads no tool");
    if (config)
        return check_web3mcp(invocation->arena, config);
    struct sources sources = {};
    const char *error_message = loader_find_directories(&sources, invocation->arena);
    if (!error_message)
        error_message = loader_start(
            invocation->arena,
            (struct loader_options){.mock_secrets = command_get_option(invocation, "no-secrets")});
    if (error_message)
        return command_fail("%s", error_message);

    struct snapshot *snapshot = registry_acquire_snapshot();
    size_t errors = snapshot->error_count, warnings = 0;
    for (size_t i = 0; i < snapshot->file_count; i++) {
        const struct file_report *file = &snapshot->files[i];
        if (file->error)
            puts(file->error);
        else if (file->tool && file->tool->kind != KIND_TOOL)
            warnings += print_provider_warnings(invocation->arena, snapshot, file);
        else if (file->tool)
            warnings += print_warnings(file);
    }
    for (size_t i = 0; i < sources.directory_count; i++)
        errors +=
            print_idl_errors(arena_format(invocation->arena, "%s/_idl", sources.directories[i]));
    printf("%zu tool%s, %zu error%s, %zu warning%s\n", snapshot->count,
           get_plural_suffix(snapshot->count), errors, get_plural_suffix(errors), warnings,
           get_plural_suffix(warnings));
    snapshot_release(snapshot);
    return errors ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_check = {
    .name = "check",
    .usage = "[OPTION...]",
    .summary = "Load every tool, prompt, resource and IDL file, and report errors",
    .details =
        "A file that does not load is an error, and the status is then 1. A name or a schema\n"
        "that some clients reject is a warning.",
    .options =
        (const struct command_option[]){
            {"no-secrets", nullptr, "Use a placeholder for each secret, so that none need be set"},
            {"web3mcp", "FILE", "Validate a program's Web3MCP config instead, as discovery would"},
            {},
        },
    .run = run_check,
};

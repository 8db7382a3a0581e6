#include "base/string.h"
#include "cli/command.h"
#include "cli/grant_options.h"
#include "tool/authorization.h"
#include "tool/listing.h"
#include "tool/loader/loader.h"
#include <stdio.h>
#include <stdlib.h>

enum { SUMMARY_BYTES = 90 };

static void print_line(struct arena *arena, const struct tool *tool)
{
    const char *full_stop = strstr(tool->description, ". ");
    struct span first = full_stop ? span_from_range(tool->description, full_stop + 1)
                                  : span_from_string(tool->description);
    first.len = strcspn(first.data, "\n") < first.len ? strcspn(first.data, "\n") : first.len;
    printf("%-30s %-6s %s\n", tool->name, effect_names[tool->permissions.effect],
           string_format_excerpt(arena, first, SUMMARY_BYTES));
}

static int run_list(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct caller caller = {.name = "cli", .role = ROLE_OPERATOR};
    if (invocation->argument_count)
        return command_fail_usage(invocation, "list takes only options; narrow it with --only");
    if (!command_parse_role(&caller.role, invocation) || !grant_options_assign(&caller, invocation))
        return EXIT_USAGE;
    const char *error_message = loader_start(arena, (struct loader_options){});
    if (error_message)
        return command_fail("%s", error_message);

    struct snapshot *snapshot = registry_acquire_snapshot();
    if (command_get_option(invocation, "json"))
        puts(listing_build_json(arena, &caller).data);
    else
        for (size_t i = 0; i < snapshot->count; i++)
            if (authorization_can_list(&caller, snapshot->tools[i]))
                print_line(arena, snapshot->tools[i]);
    for (size_t i = 0; i < snapshot->file_count; i++)
        if (snapshot->files[i].error)
            command_fail("%s", snapshot->files[i].error);
    snapshot_release(snapshot);
    return EXIT_SUCCESS;
}

const struct command command_list = {
    .name = "list",
    .usage = "[OPTION...]",
    .summary = "List the tools",
    .options =
        (const struct command_option[]){
            {"json", nullptr, "Print them as JSON, with their schemas"},
            {"role", "ROLE", "List what this role may call (default operator)"},
            GRANT_OPTIONS,
            {},
        },
    .repeatable_options = REPEATABLE_GRANT_OPTIONS,
    .run = run_list,
};

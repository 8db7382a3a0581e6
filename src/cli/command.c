#include "cli/command.h"
#include "base/string.h"
#include "core/log.h"
#include <stdio.h>
#include <stdlib.h>

#define ENTRY(name) extern const struct command command_##name;
#include "cli/commands.inc"
#undef ENTRY

const struct command *const commands[] = {
#define ENTRY(name) &command_##name,
#include "cli/commands.inc"
#undef ENTRY
    nullptr};

const char *command_get_option(const struct invocation *invocation, const char *name)
{
    for (size_t i = invocation->option_count; i-- > 0;)
        if (strcmp(invocation->options[i].name, name) == 0)
            return invocation->options[i].value;
    return nullptr;
}

const struct command_option *command_find_option(const struct command *command, const char *name)
{
    for (const struct command_option *option = command ? command->options : nullptr;
         option && option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return nullptr;
}

bool command_parse_role(enum role *role, const struct invocation *invocation)
{
    const char *role_name = command_get_option(invocation, "role");
    int index = role_name ? find_name_index(role_names, ROLE_COUNT, role_name) : (int)*role;
    if (index < 0)
        command_fail_usage(invocation, "--role must be reader, agent or operator");
    else
        *role = (enum role)index;
    return index >= 0;
}

static void print_error(const char *format, va_list args)
{
    struct arena arena = {};
    log_flush();
    fprintf(stderr, "solua: %s\n",
            string_format_excerpt(&arena, span_from_string(arena_vformat(&arena, format, args)),
                                  SIZE_MAX));
    arena_free(&arena);
}

int command_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_error(format, args);
    va_end(args);
    return EXIT_FAILURE;
}

int command_fail_usage(const struct invocation *invocation, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_error(format, args);
    va_end(args);
    const struct command *command = invocation->command;
    if (command)
        fprintf(stderr, "Usage: solua %s %s\n", command->name, command->usage);
    else
        fputs("See solua --help.\n", stderr);
    return EXIT_USAGE;
}

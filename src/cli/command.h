/* Each file in commands/ defines `const struct command command_NAME`. */
#pragma once
#include "core/call.h"

enum { EXIT_USAGE = 2 };

struct command_option {
    const char *name;  /* without the dashes */
    const char *value; /* the value's placeholder, as "ROLE"; nullptr for a boolean flag */
    const char *help;
};

/* The settings are loaded before a command runs. */
struct invocation {
    const struct command *command;
    struct arena *arena;    /* lives as long as the process */
    const char **arguments; /* the positional arguments after the command's name */
    size_t argument_count;
    char **passthrough_arguments; /* the arguments after `--`; ends with nullptr */
    struct string_pair *options;
    size_t option_count;
    const char *settings_error; /* only for a command that `tolerates_bad_settings` */
};

struct command {
    const char *name, *usage, *summary;
    const char *details;                  /* for --help; may be nullptr */
    const struct command_option *options; /* ends with a zeroed one; may be nullptr */
    const char *repeatable_options;       /* comma-separated names; may be nullptr */
    const char
        *ignored_variables; /* settings that only a flag or --env-file sets; comma-separated */
    int (*run)(const struct invocation *invocation);
    bool tolerates_bad_settings;
    bool accepts_passthrough; /* accepts arguments after `--` */
};

/* Ends with nullptr. */
extern const struct command *const commands[];

/* Returns the value of the option `name`: nullptr if absent, "" for a boolean flag. */
const char *command_get_option(const struct invocation *invocation, const char *name);
/* Returns nullptr if `command`, which may be nullptr, has no option of its own called `name`. */
const struct command_option *command_find_option(const struct command *command, const char *name);
/* Parses --role into `role`, which contains the default. Prints an error if it is invalid. */
[[nodiscard]] bool command_parse_role(enum role *role, const struct invocation *invocation);

/* Print "solua: ..." to stderr, with control characters escaped, and return the exit status. */
PRINTF_LIKE(1) int command_fail(const char *format, ...);
PRINTF_LIKE(2) int command_fail_usage(const struct invocation *invocation, const char *format, ...);

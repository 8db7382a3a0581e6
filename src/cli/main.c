/* Reads the command line, loads the settings, and runs one command. */
#include "base/os/process.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "cli/reference.h"
#include "cli/setting_flags.h"
#include "core/log.h"
#include "core/settings.h"
#include "gateway/upstream.h"
#include "solana/rpc/client.h"
#include "trace/exporter.h"
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

struct flag {
    const char *name;
    const char *variable; /* the setting that the flag sets, if any */
    bool takes_value;
};

static bool match_flag(struct flag *out, struct suggestion *suggestion, struct flag known)
{
    suggestion_add_candidate(suggestion, known.name);
    *out = known;
    return strcmp(known.name, suggestion->query) == 0;
}

/* A command's own option comes before a setting of the same name. */
static bool find_flag(struct flag *out, struct suggestion *suggestion,
                      const struct command *command)
{
    static const struct flag common[] = {
        {"env-file", nullptr, true}, {"help", nullptr, false}, {"version", nullptr, false}};
    for (const struct command_option *option = command ? command->options : nullptr;
         option && option->name; option++)
        if (match_flag(out, suggestion,
                       (struct flag){option->name, nullptr, option->value != nullptr}))
            return true;
    for (size_t i = 0; i < COUNT(common); i++)
        if (match_flag(out, suggestion, common[i]))
            return true;
    for (const struct setting *setting = setting_list; setting->variable; setting++)
        if (setting->flag && match_flag(out, suggestion,
                                        (struct flag){setting->flag, setting->variable,
                                                      setting->type != SETTING_BOOLEAN}))
            return true;
    return false;
}

static int fail_unknown(const struct invocation *invocation, const char *label, const char *prefix,
                        const struct suggestion *suggestion)
{
    if (suggestion->best_match)
        return command_fail_usage(invocation, "There is no %s %s%s; did you mean %s%s?", label,
                                  prefix, suggestion->query, prefix, suggestion->best_match);
    return command_fail_usage(invocation, "There is no %s %s%s", label, prefix, suggestion->query);
}

/* Reads the flag at `*cursor`, and advances past its value. */
static int read_flag(struct invocation *invocation, char ***cursor)
{
    struct span name, value = span_from_string(**cursor + 2);
    string_split(&name, &value, '=');
    struct suggestion suggestion = {.query = arena_copy(invocation->arena, name)};
    struct flag flag;
    if (!find_flag(&flag, &suggestion, invocation->command))
        return fail_unknown(invocation, "option", "--", &suggestion);
    const char *text = value.data || !flag.takes_value ? value.data : *++*cursor;
    if (flag.takes_value && (!text || span_starts_with(span_from_string(text), "--")))
        return command_fail_usage(invocation, "--%s needs a value", flag.name);
    if (text && !flag.takes_value && !flag.variable)
        return command_fail_usage(invocation, "--%s takes no value", flag.name);
    /* Reject a repeated flag, which would silently drop the first value of a list. */
    if (command_get_option(invocation, flag.name) && strcmp(flag.name, "env-file") != 0 &&
        !(invocation->command &&
          string_list_contains(invocation->command->repeatable_options, flag.name)))
        return command_fail_usage(invocation, "--%s is given twice; join its values into one",
                                  flag.name);
    if (flag.variable)
        setenv(flag.variable, text ? text : "true", true);
    ARENA_PUSH(invocation->arena, invocation->options, invocation->option_count) =
        (struct string_pair){flag.name, text ? text : ""};
    return EXIT_SUCCESS;
}

static int read_command(struct invocation *invocation, const char *name)
{
    struct suggestion suggestion = {.query = name};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) {
            invocation->command = *command;
            return EXIT_SUCCESS;
        }
        suggestion_add_candidate(&suggestion, (*command)->name);
    }
    return fail_unknown(invocation, "command", "", &suggestion);
}

static int read_arguments(struct invocation *invocation, char **cursor)
{
    int status = EXIT_SUCCESS;
    for (; status == EXIT_SUCCESS && *cursor && strcmp(*cursor, "--") != 0;
         cursor += *cursor != nullptr) {
        if (strcmp(*cursor, "-h") == 0 || (!invocation->command && strcmp(*cursor, "help") == 0))
            *cursor = "--help";
        if (span_starts_with(span_from_string(*cursor), "--"))
            status = read_flag(invocation, &cursor);
        else if (!invocation->command)
            status = read_command(invocation, *cursor);
        else
            ARENA_PUSH(invocation->arena, invocation->arguments, invocation->argument_count) =
                *cursor;
    }
    invocation->passthrough_arguments = cursor + (*cursor != nullptr);
    return status;
}

/* Runs after parsing, as a flag may precede the command's name. */
static int reject_unused_arguments(const struct invocation *invocation)
{
    const struct command *command = invocation->command;
    for (const struct setting *setting = setting_list; setting->variable; setting++)
        if (setting->flag && command_get_option(invocation, setting->flag) &&
            !command_find_option(command, setting->flag) &&
            !command_takes_setting(command, setting))
            return command_fail_usage(invocation, "%s takes no --%s: it does not use %s",
                                      command->name, setting->flag, setting->variable);
    if (*invocation->passthrough_arguments && !command->accepts_passthrough)
        return command_fail_usage(invocation, "%s takes no arguments after --", command->name);
    return EXIT_SUCCESS;
}

static const char *load_settings(const struct invocation *invocation)
{
    const char *error_message = nullptr;
    for (const struct setting *setting = setting_list; setting->variable; setting++)
        if (string_list_contains(invocation->command->ignored_variables, setting->variable) &&
            !(setting->flag && command_get_option(invocation, setting->flag)))
            unsetenv(setting->variable);
    /* Iterate in reverse, because the first value assigned to a variable is retained. */
    for (size_t i = invocation->option_count; i-- > 0 && !error_message;)
        if (strcmp(invocation->options[i].name, "env-file") == 0)
            error_message = settings_read_env_file(invocation->arena, invocation->options[i].value);
    error_message = error_message ? error_message : settings_load(invocation->arena);
    upstream_add(&gateway_upstream);
    return error_message ? error_message : rpc_configure(invocation->arena);
}

static int run_command(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    if (command_get_option(invocation, "version"))
        return puts("solua " SOLUA_VERSION) < 0;
    if (command_get_option(invocation, "help") || !command) {
        int status = reference_print(invocation->arena, "cli/templates/help.lua",
                                     command ? command->name : nullptr);
        return command_get_option(invocation, "help") ? status : EXIT_USAGE;
    }
    if (reject_unused_arguments(invocation) != EXIT_SUCCESS)
        return EXIT_USAGE;
    invocation->settings_error = load_settings(invocation);
    if (invocation->settings_error && !command->tolerates_bad_settings)
        return command_fail("%s", invocation->settings_error);
    if (!invocation->settings_error)
        log_configure();
    if (string_list_contains("serve,stdio,call", command->name))
        trace_exporter_start(invocation->arena);
    int status = command->run(invocation);
    trace_exporter_stop();
    return status;
}

int main(int argc, char **argv)
{
    static struct arena arena;
    struct invocation invocation = {.arena = &arena};
    process_init();
    if (argc < 1 || sodium_init() < 0)
        return command_fail("libsodium could not start");
    int status = read_arguments(&invocation, argv + 1);
    if (status == EXIT_SUCCESS)
        status = run_command(&invocation);
    log_flush();
    return status;
}

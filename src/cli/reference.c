#include "cli/reference.h"
#include "cli/setting_flags.h"
#include "sandbox/template.h"
#include <stdio.h>
#include <stdlib.h>

static cJSON *list_settings(struct arena *arena, const struct command *command)
{
    cJSON *list = json_new_array(arena);
    for (const struct setting *setting = setting_list; setting->variable; setting++) {
        if (command && !command_takes_setting(command, setting))
            continue;
        cJSON *entry = json_push(list, json_new_object(arena));
        json_add_string(arena, entry, "variable", setting->variable);
        json_add_string(arena, entry, "flag", setting->flag);
        json_add_string(arena, entry, "value",
                        setting->type == SETTING_BOOLEAN ? nullptr : "VALUE");
        json_add_string(arena, entry, "help", setting->help);
        json_add_string(arena, entry, "default", setting->default_value);
        json_add_string(arena, entry, "choices", setting->choices);
    }
    return list;
}

static void add_command(struct arena *arena, cJSON *list, const struct command *command)
{
    cJSON *entry = json_push(list, json_new_object(arena));
    json_add_string(arena, entry, "name", command->name);
    json_add_string(arena, entry, "usage", command->usage);
    json_add_string(arena, entry, "summary", command->summary);
    json_add_string(arena, entry, "details", command->details);
    json_add(entry, "settings", list_settings(arena, command));
    cJSON *options = json_add(entry, "options", json_new_array(arena));
    for (const struct command_option *option = command->options; option && option->name; option++) {
        cJSON *item = json_push(options, json_new_object(arena));
        json_add_string(arena, item, "flag", option->name);
        json_add_string(arena, item, "value", option->value);
        json_add_string(arena, item, "help", option->help);
    }
}

int reference_print(struct arena *arena, const char *path, const char *topic)
{
    cJSON *data = json_new_object(arena);
    json_add_string(arena, data, "topic", topic);
    json_add_string(arena, data, "version", SOLUA_VERSION);
    json_add(data, "settings", list_settings(arena, nullptr));
    cJSON *list = json_add(data, "commands", json_new_array(arena));
    for (const struct command *const *command = commands; *command; command++)
        add_command(arena, list, *command);
    return fputs(template_render(arena, path, data).data, stdout) < 0 || fflush(stdout)
               ? EXIT_FAILURE
               : EXIT_SUCCESS;
}

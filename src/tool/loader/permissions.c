#include "tool/loader/permissions.h"
#include "core/settings.h"
#include "net/redact.h"
#include "net/url.h"
#include "tool/loader/auth.h"
#include <stdlib.h>

static const char *check_variable(struct arena *arena, const char *field, const char *name)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    if (!*name || name[strspn(name, allowed)])
        return arena_format(arena, "%s: \"%s\" is not the name of a variable", field, name);
    for (const struct setting *setting = setting_list; setting->variable; setting++)
        if (setting->is_secret && strcmp(setting->variable, name) == 0)
            return arena_format(arena, "%s: %s is the server's own, and no tool can have it", field,
                                name);
    return nullptr;
}

/* Returns the environment variable parsed as the type of `default_value`, or nullptr on a mismatch.
 */
static cJSON *read_setting(struct arena *arena, const cJSON *default_value)
{
    struct span text = span_from_string(getenv(default_value->string));
    if (!text.len)
        return json_copy(arena, default_value);
    if (cJSON_IsString(default_value))
        return json_new_string_span(arena, text);
    struct json_error error;
    struct arena scratch = {};
    const cJSON *parsed = json_parse(&scratch, text, 0, &error);
    cJSON *value = strcmp(json_get_type_name(parsed), json_get_type_name(default_value)) == 0
                       ? json_copy(arena, parsed)
                       : nullptr;
    arena_free(&scratch);
    return value;
}

static const char *resolve_settings(struct tool_permissions *permissions, struct arena *arena,
                                    const cJSON *declared)
{
    cJSON *values = json_new_object(arena);
    permissions->settings = values;
    JSON_FOR_EACH (default_value, declared) {
        const char *error_message = check_variable(arena, "settings", default_value->string);
        if (error_message)
            return error_message;
        cJSON *value = read_setting(arena, default_value);
        if (!value)
            return arena_format(arena, "settings: %s must be set to a %s, as its default is one",
                                default_value->string, json_get_type_name(default_value));
        json_add(values, arena_copy(arena, span_from_string(default_value->string)), value);
    }
    return nullptr;
}

const char *permissions_add_secret(struct tool_permissions *permissions, struct arena *arena,
                                   const char *name, bool mock_secrets)
{
    const char *error_message = check_variable(arena, "secrets", name);
    if (error_message)
        return error_message;
    const char *value = mock_secrets ? arena_format(arena, "stand-in-for-%s", name) : getenv(name);
    if (!value || !*value)
        return arena_format(arena, "secrets: %s is not set; set it and start solua again", name);
    if (strlen(value) < MIN_SECRET_BYTES)
        return arena_format(arena,
                            "secrets: %s is under %d bytes, too short to redact from a response; "
                            "use a longer one, or declare it in settings",
                            name, MIN_SECRET_BYTES);
    ARENA_PUSH(arena, permissions->secrets, permissions->secret_count) =
        (struct string_pair){arena_copy_string(arena, name), arena_copy_string(arena, value)};
    return nullptr;
}

static const char *resolve_hosts(struct tool_permissions *permissions, struct arena *arena,
                                 const cJSON *declared)
{
    JSON_FOR_EACH (item, declared) {
        const char *host = item->valuestring;
        bool is_setting = *host == '$', is_bare_origin = false;
        const char *url = is_setting ? json_get_string(permissions->settings, host + 1) : host;
        if (!url)
            return arena_format(arena, "hosts: %s must be one of this tool's settings", host);
        if (is_setting && !*url)
            continue;
        const char *origin = url_get_origin(arena, url, &is_bare_origin);
        if (!origin || !(is_bare_origin || is_setting) || strchr(origin, '*'))
            return arena_format(arena, "hosts: %s must be an origin, such as https://example.com",
                                host);
        ARENA_PUSH(arena, permissions->hosts, permissions->host_count) = origin;
    }
    return nullptr;
}

struct tool_error permissions_resolve(struct tool_permissions *permissions, struct arena *arena,
                                      const cJSON *fields, bool mock_secrets)
{
    int effect = find_name_index(effect_names, EFFECT_COUNT, json_get_string(fields, "effect"));
    permissions->effect = effect < 0 ? EFFECT_WRITE : (enum effect)effect;
    permissions->is_low_priority = json_get_boolean(fields, "lowPriority");
    const char *message = resolve_settings(permissions, arena, json_get(fields, "settings"));
    if (message)
        return (struct tool_error){"settings", message};
    if ((message = resolve_hosts(permissions, arena, json_get(fields, "hosts"))))
        return (struct tool_error){"hosts", message};
    JSON_FOR_EACH (name, json_get(fields, "secrets"))
        if ((message = permissions_add_secret(permissions, arena, name->valuestring, mock_secrets)))
            return (struct tool_error){"secrets", message};
    message = auth_resolve(permissions, arena, json_get(fields, "auth"), mock_secrets);
    return (struct tool_error){"auth", message};
}

#include "proposal/warning.h"

/* `text` is nullptr to match any. */
static bool find_warning(struct warning_list list, const char *kind, const struct pubkey *account,
                         const char *text)
{
    char address[PUBKEY_STRING_SIZE];
    pubkey_format(address, account);
    JSON_FOR_EACH (warning, list.items)
        if (json_member_equals(warning, "kind", kind) &&
            json_member_equals(warning, "account", address) &&
            (!text || json_member_equals(warning, "text", text)))
            return true;
    return false;
}

void warning_append(struct warning_list list, const char *kind, const struct pubkey *account,
                    const char *title, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(list.arena, format, arguments);
    va_end(arguments);
    if (find_warning(list, kind, account, text))
        return;
    cJSON *warning = json_push(list.items, json_new_object(list.arena));
    json_add_string(list.arena, warning, "kind", kind);
    json_add(warning, "account", pubkey_to_json(list.arena, account));
    json_add_string(list.arena, warning, "title", title);
    json_add_string(list.arena, warning, "text", text);
}

bool warning_exists(struct warning_list list, const char *kind, const struct pubkey *account)
{
    return find_warning(list, kind, account, nullptr);
}

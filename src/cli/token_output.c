#include "cli/token_output.h"
#include "auth/grant.h"
#include "base/string.h"

void token_output_append_text(struct buffer *out, const struct token *token, const cJSON *freezes,
                              const char *separator)
{
    const cJSON *record = token->record;
    static const char *const value_options[] = {"only", "exclude", "rate"};
    struct buffer text = {.arena = out->arena};
    const char *revoked_at = json_get_string(record, "revokedAt");
    buffer_append_format(&text, "%-20s %-8s created %.10s", json_get_string(record, "name"),
                         json_get_string(record, "role"), json_get_string(record, "createdAt"));
    if (revoked_at)
        buffer_append_format(&text, ", revoked %.10s", revoked_at);
    if (token_status_is_frozen(record, freezes))
        buffer_append_string(&text, ", FROZEN");
    if (token_status_is_expired(token))
        buffer_append_string(&text, ", EXPIRED");
    JSON_FOR_EACH (condition, json_get(record, "oidc"))
        buffer_append_format(&text, "%s--oidc %s", separator, condition->valuestring);
    grant_append_options(&text, record, separator);
    for (size_t i = 0; i < COUNT(value_options); i++)
        if (json_get(record, value_options[i]))
            buffer_append_format(&text, "%s--%s %s", separator, value_options[i],
                                 json_get(record, value_options[i])->valuestring);
    if (json_get(record, "readOnly"))
        buffer_append_format(&text, "%s--read-only", separator);
    if (json_get(record, "migrated") && !revoked_at)
        buffer_append_format(&text, "%s(MIGRATED with no limit: see solua token update)",
                             separator);
    for (struct span line, rest = buffer_to_span(&text); string_split(&line, &rest, '\n');) {
        string_append_escaped(out, line);
        buffer_append_byte(out, '\n');
    }
}

static void append_usage(struct buffer *text, const cJSON *usage)
{
    JSON_FOR_EACH (limit, usage) {
        if (json_member_equals(limit, "period", "tx"))
            continue;
        const char *used = json_get_string(limit, "used");
        buffer_append_format(
            text, "Used in the last %s: %s%s of %s %s", json_get_string(limit, "period"),
            used ? used : json_get_string(limit, "usedBaseUnits"), used ? "" : " base units",
            json_get_string(limit, "amount"), json_get_string(limit, "asset"));
        if (used)
            buffer_append_format(text, "; %s remaining", json_get_string(limit, "remaining"));
        buffer_append_byte(text, '\n');
    }
}

bool token_output_add_usage(struct buffer *text, cJSON *json, struct call *call,
                            const struct token_list *list, const struct token *token,
                            const cJSON *freezes)
{
    if (!token_status_add_identities(json, call, list, token, freezes))
        return false;
    JSON_FOR_EACH (identity, json_get(json, "identities")) {
        buffer_append_format(text, "Identity %s%s\n", json_get_string(identity, "name"),
                             json_get(identity, "frozen") ? ", FROZEN" : "");
        append_usage(text, json_get(identity, "usage"));
    }
    if (json_get(token->record, "oidc") || !json_get(token->record, "limits"))
        return true;
    cJSON *usage = token_status_load_usage(call, token);
    append_usage(text, usage);
    return usage && json_add(json, "usage", usage);
}

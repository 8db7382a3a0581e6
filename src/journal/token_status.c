#include "journal/token_status.h"
#include "auth/freeze.h"
#include "auth/identity.h"
#include "journal/limits.h"
#include "journal/query.h"

enum { RECENT_ENTRY_COUNT = 100 };

bool token_status_is_frozen(const cJSON *record, const cJSON *freezes)
{
    return !json_get(record, "revokedAt") && !json_member_equals(record, "role", "operator") &&
           (json_get(freezes, FREEZE_ALL) || json_get(freezes, json_get_string(record, "name")));
}

bool token_status_is_expired(const struct token *token)
{
    return !token->revoked_at && caller_has_expired(&token->caller);
}

cJSON *token_status_to_json(struct arena *arena, const struct token *token, const cJSON *freezes)
{
    cJSON *copy = json_copy(arena, token->record);
    json_remove(copy, json_get(copy, "sha256"));
    if (token_status_is_frozen(token->record, freezes))
        json_add_boolean(arena, copy, "frozen", true);
    if (token_status_is_expired(token))
        json_add_boolean(arena, copy, "expired", true);
    return copy;
}

/* A mint's decimals come from the token's recent payments, so that no upstream is needed. */
static cJSON *load_usage(struct call *call, const struct token *token, const char *name)
{
    bool has_mint = false;
    JSON_FOR_EACH (limit, json_get(token->record, "limits"))
        has_mint |= !json_member_equals(limit, "asset", "SOL");
    struct journal_query query = {
        .caller = name, .until_ms = INT64_MAX, .max_count = RECENT_ENTRY_COUNT};
    const cJSON *page = has_mint ? journal_query_list(call, &query) : json_new_object(call->arena);
    cJSON *decimals = json_new_object(call->arena);
    JSON_FOR_EACH (entry, json_get(page, "entries"))
        if (json_get_string(entry, "asset") && json_get(entry, "decimals"))
            json_add(decimals, json_get_string(entry, "asset"),
                     json_copy(call->arena, json_get(entry, "decimals")));
    return page ? limits_describe(call, name, token->record, decimals) : nullptr;
}

cJSON *token_status_load_usage(struct call *call, const struct token *token)
{
    return load_usage(call, token, token->caller.name);
}

bool token_status_add_identities(cJSON *json, struct call *call, const struct token_list *list,
                                 const struct token *token, const cJSON *freezes)
{
    if (!json_get(token->record, "oidc"))
        return true;
    const cJSON *names = identity_list_names(call, list, token);
    cJSON *identities = json_add(json, "identities", json_new_array(call->arena));
    JSON_FOR_EACH (name, names) {
        cJSON *identity = json_push(identities, json_new_object(call->arena));
        json_add_string(call->arena, identity, "name", name->valuestring);
        if (json_get(freezes, name->valuestring))
            json_add_boolean(call->arena, identity, "frozen", true);
        cJSON *usage = load_usage(call, token, name->valuestring);
        if (!usage)
            return false;
        json_add(identity, "usage", usage);
    }
    return names != nullptr;
}

#include "auth/identity.h"
#include "base/string.h"
#include "core/settings.h"
#include "json/write.h"
#include <stdlib.h>

#define NAMESPACE "identities"
#define NAME_PREFIX "oidc:"

enum { MAX_PLAIN_SUBJECT_BYTES = 64, DAY_MS = 86'400'000 };

const char *identity_format_name(struct arena *arena, const cJSON *claims)
{
    struct span subject = span_from_string(json_get_string(claims, "sub"));
    bool is_plain = subject.len <= MAX_PLAIN_SUBJECT_BYTES;
    for (size_t i = 0; i < subject.len; i++)
        is_plain &=
            string_is_identifier_byte(subject.data[i]) || strchr(".-@|+=:", subject.data[i]);
    char digest[DIGEST_STRING_SIZE];
    return is_plain ? arena_format(arena, NAME_PREFIX "%s", subject.data)
                    : arena_format(arena, NAME_PREFIX "~%s", digest_format(digest, subject));
}

bool identity_is_name(const char *name)
{
    return span_starts_with(span_from_string(name), NAME_PREFIX);
}

/* A claim's own name may contain dots, so `name` is a path only if no claim has that name. */
static const cJSON *find_claim(struct arena *arena, const cJSON *claims, const char *name)
{
    const cJSON *claim = json_get(claims, name);
    const char *dot = strrchr(name, '.');
    if (claim || !dot)
        return claim;
    return json_get(find_claim(arena, claims, arena_copy(arena, span_from_range(name, dot))),
                    dot + 1);
}

static bool equals_scalar(const cJSON *claim, const char *value)
{
    if (cJSON_IsBool(claim))
        return strcmp(value, cJSON_IsTrue(claim) ? "true" : "false") == 0;
    return (cJSON_IsString(claim) || json_is_number(claim)) &&
           strcmp(claim->valuestring, value) == 0;
}

/* `condition` is CLAIM=VALUE. */
static bool matches_condition(struct arena *arena, const cJSON *claims, const char *condition)
{
    const char *separator = strchrnul(condition, '='), *value = separator + (*separator != '\0');
    const char *name = arena_copy(arena, span_from_range(condition, separator));
    const cJSON *claim = find_claim(arena, claims, name);
    const cJSON *is_verified = json_get(claims, "email_verified");
    if (strcmp(name, "email") == 0 && is_verified && !equals_scalar(is_verified, "true"))
        return false;
    JSON_FOR_EACH (item, cJSON_IsArray(claim) ? claim : nullptr)
        if (equals_scalar(item, value))
            return true;
    if (cJSON_IsString(claim) && string_list_contains("scope,scp", name))
        for (struct span scope, rest = span_from_string(claim->valuestring);
             string_split(&scope, &rest, ' ');)
            if (span_equals_string(scope, value))
                return true;
    return equals_scalar(claim, value);
}

static bool matches_grant(struct arena *arena, const cJSON *claims, const struct token *token)
{
    const cJSON *conditions = json_get(token->record, "oidc");
    JSON_FOR_EACH (condition, conditions)
        if (!matches_condition(arena, claims, condition->valuestring))
            return false;
    return conditions != nullptr;
}

static bool has_condition(const cJSON *grant, const cJSON *condition)
{
    JSON_FOR_EACH (other, json_get(grant, "oidc"))
        if (json_string_equals(other, condition->valuestring))
            return true;
    return false;
}

static bool includes_conditions(const cJSON *grant, const cJSON *other)
{
    JSON_FOR_EACH (condition, json_get(other, "oidc"))
        if (!has_condition(grant, condition))
            return false;
    return true;
}

bool identity_has_same_conditions(const cJSON *grant, const cJSON *other)
{
    return includes_conditions(grant, other) && includes_conditions(other, grant);
}

static bool overrides_grant(const cJSON *grant, const cJSON *other)
{
    return includes_conditions(grant, other) && !includes_conditions(other, grant);
}

/* Returns whether `token` is revoked, and `solua token add --reuse` has replaced it. */
static bool is_replaced(const struct token_list *list, const struct token *token)
{
    return token->revoked_at && token_list_find(list, token->caller.name);
}

/* Returns whether `list` has an equivalent of `override`, after `previous` becomes `updated`. */
static bool has_equivalent_override(struct arena *arena, const struct token_list *list,
                                    const cJSON *override, const cJSON *previous,
                                    const cJSON *updated)
{
    cJSON *expected = json_copy(arena, updated);
    JSON_FOR_EACH (condition, json_get(override, "oidc"))
        if (!has_condition(previous, condition))
            json_push_string(arena, json_get(expected, "oidc"), condition->valuestring);
    bool is_found = includes_conditions(updated, expected);
    for (size_t i = 0; !is_found && i < list->count; i++)
        is_found = !is_replaced(list, &list->tokens[i]) &&
                   identity_has_same_conditions(list->tokens[i].record, expected);
    return is_found;
}

bool identity_check_overrides(struct call *call, const struct token_list *list,
                              const cJSON *previous, const cJSON *updated)
{
    if (identity_has_same_conditions(previous, updated))
        return true;
    for (size_t i = 0; i < list->count; i++) {
        const struct token *token = &list->tokens[i];
        if (is_replaced(list, token) || !overrides_grant(token->record, previous) ||
            has_equivalent_override(call->arena, list, token->record, previous, updated))
            continue;
        return call_fail(call, ERROR_INVALID,
                         "The %sgrant %s overrides this one, and its identities could get this "
                         "one after the update; first add an override with the new --oidc "
                         "conditions in place of the old ones%s",
                         token->revoked_at ? "revoked " : "", token->caller.name,
                         token->revoked_at ? ", and revoke it" : "");
    }
    return true;
}

/* A revoked override still applies, because the grant that it overrode may be wider. */
static bool check_other_match(struct call *call, const struct token_list *list,
                              const struct token *best, const struct token *other)
{
    if (other->revoked_at)
        return !overrides_grant(other->record, best->record) || is_replaced(list, other) ||
               call_fail(call, ERROR_FORBIDDEN, "The grant %s of this identity has been revoked",
                         other->caller.name);
    return other == best || overrides_grant(best->record, other->record) ||
           call_fail(call, ERROR_FORBIDDEN,
                     "This identity matches the grants %s and %s, so neither applies; an operator "
                     "adds a grant with the --oidc conditions of both, or revokes one",
                     best->caller.name, other->caller.name);
}

const struct token *identity_find_grant(const struct token_list *list, struct call *call,
                                        const cJSON *claims)
{
    const struct token **matches = nullptr, *best = nullptr;
    size_t match_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct token *token = &list->tokens[i];
        if (!matches_grant(call->arena, claims, token))
            continue;
        ARENA_PUSH(call->arena, matches, match_count) = token;
        if (!token->revoked_at && (!best || overrides_grant(token->record, best->record)))
            best = token;
    }
    if (!best) {
        call_fail(call, ERROR_FORBIDDEN,
                  "The identity with sub \"%s\" has no active grant; an operator adds one with "
                  "`solua token add NAME --role ROLE --oidc CLAIM=VALUE`",
                  string_format_excerpt(call->arena,
                                        span_from_string(json_get_string(claims, "sub")), 255));
        return nullptr;
    }
    for (size_t i = 0; i < match_count; i++)
        if (!check_other_match(call, list, best, matches[i]))
            return nullptr;
    if (!caller_has_expired(&best->caller))
        return best;
    call_fail(call, ERROR_FORBIDDEN,
              "The grant %s has expired; an operator extends it with `solua token update NAME "
              "--expires DURATION`",
              best->caller.name);
    return nullptr;
}

void identity_assign_to_caller(struct caller *caller, const char *name, struct span claims)
{
    caller->token_name = caller->name;
    caller->name = name;
    caller->claims = claims;
}

bool identity_resolve(struct caller *out, struct call *call, const struct token_list *list,
                      const cJSON *claims)
{
    const struct token *grant = identity_find_grant(list, call, claims);
    if (!grant)
        return false;
    *out = grant->caller;
    identity_assign_to_caller(out, identity_format_name(call->arena, claims),
                              json_print(call->arena, claims));
    return true;
}

static double get_issue_time(const cJSON *claims)
{
    const cJSON *claim = json_get(claims, "iat");
    return json_is_number(claim) ? strtod(claim->valuestring, nullptr) : 0;
}

bool identity_save_claims(struct call *call, const cJSON *claims, bool has_grant)
{
    struct span value = json_print(call->arena, claims);
    const char *name = identity_format_name(call->arena, claims);
    enum store_result result = STORE_CONFLICT;
    while (result == STORE_CONFLICT) {
        struct store_entry entry;
        if (!store_get(&entry, call, NAMESPACE, name))
            return false;
        if (!entry.value.data
                ? !has_grant
                : span_equal(entry.value, value) ||
                      get_issue_time(json_parse_lenient(call->arena, entry.value, nullptr)) >
                          get_issue_time(claims))
            return true;
        entry.value = value;
        result = store_put(call, NAMESPACE, &entry, (int64_t)settings.journal_days * DAY_MS);
    }
    return result == STORE_OK;
}

static const cJSON *parse_claims(struct call *call, const struct store_entry *entry)
{
    const cJSON *claims = json_parse_lenient(call->arena, entry->value, nullptr);
    if (json_get_string(claims, "sub"))
        return claims;
    call_fail(call, ERROR_UNREACHABLE, "The stored claims of %s cannot be read", entry->key);
    return nullptr;
}

const cJSON *identity_load_claims(struct call *call, const char *name)
{
    struct store_entry entry;
    if (!store_get(&entry, call, NAMESPACE, name))
        return nullptr;
    if (entry.value.data)
        return parse_claims(call, &entry);
    call_fail(call, ERROR_FORBIDDEN, "No identity named %s has signed in", name);
    return nullptr;
}

const cJSON *identity_list_names(struct call *call, const struct token_list *list,
                                 const struct token *grant)
{
    struct store_entry *entries;
    size_t count;
    if (!store_list(&entries, &count, call, NAMESPACE, ""))
        return nullptr;
    cJSON *names = json_new_array(call->arena);
    for (size_t i = 0; i < count; i++) {
        const cJSON *claims = parse_claims(call, &entries[i]);
        if (!claims)
            return nullptr;
        if (identity_find_grant(list, &(struct call){.arena = call->arena}, claims) == grant)
            json_push_string(call->arena, names, entries[i].key);
    }
    return names;
}

#include "cli/token_reuse.h"
#include "auth/grant.h"
#include "auth/identity.h"
#include "base/string.h"
#include "json/equal.h"

/* Compares patterns as text: one that a wildcard matches may name a generic tool, and so expose
 * a tool that the wildcard hides. */
static bool has_pattern(const char *patterns, struct span pattern)
{
    for (struct span item, rest = span_from_string(patterns); string_split(&item, &rest, ',');)
        if (span_equal(string_trim(item), string_trim(pattern)))
            return true;
    return false;
}

static bool has_all_patterns(const char *patterns, const char *required)
{
    for (struct span pattern, rest = span_from_string(required);
         string_split(&pattern, &rest, ',');)
        if (!has_pattern(patterns, pattern))
            return false;
    return true;
}

static bool is_only_wider(const struct tool_filter *filter, const struct tool_filter *previous)
{
    if (previous->only)
        return !has_all_patterns(previous->only, filter->only);
    /* --exclude hides every generic tool, unless --only names it without a wildcard. */
    for (struct span pattern, rest = span_from_string(filter->only);
         string_split(&pattern, &rest, ',');)
        if (previous->exclude && !memchr(pattern.data, '*', pattern.len))
            return true;
    return false;
}

/* A scope, limit or restriction that the previous token had must stay equal. */
static const char *find_wider_grant_option(const cJSON *record, const cJSON *previous)
{
    for (const struct grant_option *option = grant_options; option->name; option++) {
        const cJSON *value = json_get(record, option->member);
        const cJSON *previous_value = json_get(previous, option->member);
        if (!value || (previous_value && json_equal(value, previous_value)))
            continue;
        bool replaces_unrestricted = false;
        for (const struct grant_option *other = grant_options; option->group && other->name;
             other++)
            replaces_unrestricted |= !other->parse && other->group &&
                                     strcmp(other->group, option->group) == 0 &&
                                     json_get(previous, other->member);
        if (option->group ? !replaces_unrestricted : previous_value != nullptr)
            return option->name;
    }
    return nullptr;
}

static const char *find_wider_option(const cJSON *record, const struct token *previous)
{
    struct tool_filter filter = {.only = json_get_string(record, "only"),
                                 .exclude = json_get_string(record, "exclude")};
    struct tool_filter previous_filter =
        previous->caller.filter ? *previous->caller.filter : (struct tool_filter){};
    int role = find_name_index(role_names, ROLE_COUNT, json_get_string(record, "role"));
    uint64_t rate;
    if (role > (int)previous->caller.role)
        return "role";
    if (!identity_has_same_conditions(record, previous->record))
        return "oidc";
    if (is_only_wider(&filter, &previous_filter))
        return "only";
    if (!has_all_patterns(filter.exclude, previous_filter.exclude))
        return "exclude";
    if (previous->rate && json_to_unsigned(&rate, json_get(record, "rate")) &&
        rate > previous->rate)
        return "rate";
    /* An operator had no scope or limit to exceed. */
    return previous->caller.role == ROLE_OPERATOR
               ? nullptr
               : find_wider_grant_option(record, previous->record);
}

bool token_reuse_check(struct call *call, const cJSON *record, const struct token *previous)
{
    const char *option = find_wider_option(record, previous);
    return !option ||
           call_fail(call, ERROR_INVALID,
                     "--reuse cannot widen a token: this --%s could allow more than the revoked "
                     "token %s did (see solua token list); omit it, and run solua token update",
                     option, previous->caller.name);
}

#include "cli/token_options.h"
#include "auth/grant.h"
#include "base/os/file.h"
#include "base/string.h"
#include "cli/grant_lookup.h"
#include "core/settings.h"
#include <sodium.h>
#include <unistd.h>

enum { MAX_NAME_BYTES = 64, MAX_PATTERN_BYTES = 4096, MAX_CONDITION_BYTES = 1024 };
enum { SECRET_RANDOM_BYTES = 32, MIN_TOKEN_SECRET_BYTES = 8, MAX_TOKEN_SECRET_BYTES = 1024 };

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

void token_record_set(cJSON *record, struct arena *arena, const char *name, const char *value)
{
    if (json_get(record, name))
        json_remove(record, json_get(record, name));
    json_add_string(arena, record, name, value);
}

bool token_options_check_name(struct call *call, const char *name)
{
    static const char *const reserved[] = {"anonymous", "api-key", "cli", "stdio"};
    for (size_t i = 0; i < COUNT(reserved); i++)
        if (strcasecmp(name, reserved[i]) == 0)
            return call_fail(call, ERROR_INVALID,
                             "The names anonymous, api-key, cli and stdio are reserved for callers "
                             "with no token");
    size_t length = strlen(name);
    return (length && length <= MAX_NAME_BYTES && strspn(name, NAME_BYTES "@") == length &&
            *name != '-') ||
           call_fail(call, ERROR_INVALID,
                     "A name is 1 to 64 letters, digits and _.-@, and does not start with -");
}

static bool is_pattern_list(const char *patterns)
{
    for (struct span pattern, rest = span_from_string(patterns);
         string_split(&pattern, &rest, ',');) {
        pattern = string_trim(pattern);
        if (!pattern.len || strspn(pattern.data, NAME_BYTES "*") != pattern.len)
            return false;
    }
    return *patterns && strlen(patterns) <= MAX_PATTERN_BYTES;
}

/* Reads this command's own options alone: SOLUA_ONLY and the like are the server's. */
static bool apply_filters(cJSON *record, struct call *call, const struct invocation *invocation)
{
    static const char *const names[] = {"only", "exclude"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *patterns = command_get_option(invocation, names[i]);
        if (patterns && !is_pattern_list(patterns))
            return call_fail(call, ERROR_INVALID,
                             "--only and --exclude take comma-separated patterns, such as "
                             "wallet.*,tx.get");
        if (patterns)
            token_record_set(record, call->arena, names[i], patterns);
    }
    if (command_get_option(invocation, "read-only") && !json_get(record, "readOnly"))
        json_add_boolean(call->arena, record, "readOnly", true);
    const char *digits = command_get_option(invocation, "rate");
    uint64_t rate;
    if (!digits)
        return true;
    if (!string_to_unsigned(&rate, span_from_string(digits)) || !rate || rate > TOKEN_MAX_RATE)
        return call_fail(call, ERROR_INVALID,
                         "--rate must be an integer number of calls a minute, from 1 to %d",
                         TOKEN_MAX_RATE);
    token_record_set(record, call->arena, "rate", nullptr);
    return json_add(record, "rate", json_new_unsigned(call->arena, rate));
}

/* Replaces the conditions of `record`, if any --oidc is given. */
static bool apply_conditions(cJSON *record, struct call *call, const struct invocation *invocation)
{
    cJSON *conditions = json_new_array(call->arena);
    for (size_t i = 0; i < invocation->option_count; i++) {
        if (strcmp(invocation->options[i].name, "oidc") != 0)
            continue;
        struct span condition = span_from_string(invocation->options[i].value);
        struct span claim = {}, value = condition;
        string_split(&claim, &value, '=');
        if (!claim.len || !value.len || string_trim(claim).len != claim.len ||
            string_trim(value).len != value.len || condition.len > MAX_CONDITION_BYTES ||
            !utf8_is_valid(condition))
            return call_fail(call, ERROR_INVALID,
                             "--oidc takes CLAIM=VALUE in at most %d bytes, such as sub=1234 or "
                             "groups=finance; received \"%s\"",
                             MAX_CONDITION_BYTES,
                             string_format_excerpt(call->arena, condition, 100));
        json_push(conditions, json_new_string_span(call->arena, condition));
    }
    if (json_get_first_child(conditions)) {
        json_remove_member(record, "oidc");
        json_add(record, "oidc", conditions);
    }
    return !json_get(record, "oidc") || !command_get_option(invocation, "stdin") ||
           call_fail(call, ERROR_INVALID, "A grant with --oidc has no secret, so omit --stdin");
}

/* Returns the member that the option `name` sets, or nullptr. */
static const char *find_member(const char *name)
{
    static const struct string_pair members[] = {
        {"only", "only"}, {"exclude", "exclude"}, {"read-only", "readOnly"}, {"rate", "rate"}};
    for (size_t i = 0; i < COUNT(members); i++)
        if (strcmp(members[i].name, name) == 0)
            return members[i].value;
    for (const struct grant_option *option = grant_options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option->member;
    return nullptr;
}

static bool apply_clear(cJSON *record, struct call *call, const struct invocation *invocation)
{
    for (size_t i = 0; i < invocation->option_count; i++) {
        const struct string_pair *option = &invocation->options[i];
        if (strcmp(option->name, "clear") != 0)
            continue;
        if (strcmp(option->value, "oidc") == 0)
            return call_fail(call, ERROR_INVALID,
                             "--oidc cannot be cleared; replace it, or revoke the grant");
        const char *member = find_member(option->value);
        if (!member)
            return call_fail(call, ERROR_INVALID,
                             "--clear takes the name of an option of `token add`, such as limit or "
                             "recipient; received \"%s\"",
                             option->value);
        token_record_set(record, call->arena, member, nullptr);
    }
    return true;
}

bool token_options_apply(cJSON *record, struct call *call, const struct invocation *invocation)
{
    enum role role =
        (enum role)find_name_index(role_names, ROLE_COUNT, json_get_string(record, "role"));
    if (!apply_clear(record, call, invocation) || !apply_filters(record, call, invocation) ||
        !apply_conditions(record, call, invocation))
        return false;
    const char *error = grant_apply_options(record, call->arena, role, invocation->options,
                                            invocation->option_count);
    if (error)
        return call_fail(call, ERROR_INVALID, "%s", error);
    if (!json_get(record, "unlimited") || command_get_option(invocation, "unlimited"))
        token_record_set(record, call->arena, "migrated", nullptr);
    return grant_lookup_check(call, record, invocation);
}

const char *token_options_get_secret(struct call *call, const struct invocation *invocation)
{
    struct arena *arena = call->arena;
    if (!command_get_option(invocation, "stdin")) {
        char bytes[SECRET_RANDOM_BYTES];
        randombytes_buf(bytes, sizeof bytes);
        return arena_format(arena, "solua_%s",
                            hex_encode(arena, (struct span){bytes, sizeof bytes}));
    }
    struct span secret = SPAN("");
    bool is_valid =
        file_read_descriptor(&secret, arena, STDIN_FILENO, 2 * (size_t)MAX_TOKEN_SECRET_BYTES);
    secret = string_trim(string_strip_bom(secret));
    for (size_t i = 0; i < secret.len; i++)
        is_valid &= secret.data[i] > ' ' && secret.data[i] <= '~';
    if (!is_valid || secret.len < MIN_TOKEN_SECRET_BYTES || secret.len > MAX_TOKEN_SECRET_BYTES)
        call_fail(call, ERROR_INVALID,
                  "--stdin takes one secret of 8 to 1024 ASCII characters, with no spaces");
    else if (span_equals_string(secret, PUBLIC_API_KEY))
        call_fail(call, ERROR_INVALID, PUBLIC_API_KEY " is public, and cannot be a token");
    else
        return arena_copy(arena, secret);
    return nullptr;
}

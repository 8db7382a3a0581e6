#include "auth/grant.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "solana/amount.h"
#include "solana/key.h"
#include "json/equal.h"
#include "json/write.h"
#include <ctype.h>

enum { MAX_LIST_ITEMS = 1000, MAX_LIFETIME_DAYS = 36500 };

/* The platform writes ids in lower case. */
static cJSON *parse_uuid(const char **expected, struct arena *arena, const char *value)
{
    *expected = "a platform id, a UUID; wallet.list and agent.list show them";
    if (!string_matches_hex_layout(value, UUID_LAYOUT))
        return nullptr;
    char *uuid = arena_copy_string(arena, value);
    for (char *cursor = uuid; *cursor; cursor++)
        *cursor = (char)tolower((unsigned char)*cursor);
    return json_new_string(arena, uuid);
}

static cJSON *parse_address(const char **expected, struct arena *arena, const char *value)
{
    struct pubkey key;
    *expected = "a Solana address";
    return pubkey_parse(&key, span_from_string(value)) ? pubkey_to_json(arena, &key) : nullptr;
}

static cJSON *parse_threshold(const char **expected, struct arena *arena, const char *value)
{
    struct span name = {}, amount = span_from_string(value);
    string_split(&name, &amount, '=');
    const char *asset = arena_copy(arena, name);
    bool is_sol = strcasecmp(asset, "SOL") == 0;
    if (!amount.data) {
        *expected = "ASSET=AMOUNT, such as SOL=0.5";
        return nullptr;
    }
    if (!is_sol && !parse_address(expected, arena, asset)) {
        *expected = "SOL or a mint's address as its asset, never a symbol";
        return nullptr;
    }
    /* A mint's decimals are known only at payment, so allow as many as the amount has. */
    const char *point = memchr(amount.data, '.', amount.len);
    size_t decimals = is_sol  ? SOL_DECIMALS
                      : point ? (size_t)(amount.data + amount.len - point - 1)
                              : 0;
    uint64_t units;
    char canonical[AMOUNT_STRING_SIZE];
    *expected = "an amount in whole tokens, such as 0.5, with at most the asset's decimal places";
    if (decimals > AMOUNT_MAX_DECIMALS || amount_parse(&units, amount, (unsigned)decimals))
        return nullptr;
    cJSON *threshold = json_new_object(arena);
    json_add_string(arena, threshold, "asset", is_sol ? "SOL" : asset);
    json_add_string(arena, threshold, "amount",
                    amount_format(canonical, units, (unsigned)decimals));
    return threshold;
}

static const struct {
    const char *name;
    int64_t hour_count;
} periods[] = {{"tx", 0}, {"hour", 1}, {"day", 24}, {"week", 168}, {"month", 720}};

int64_t grant_get_window_ms(const char *period)
{
    for (size_t i = 0; period && i < COUNT(periods); i++)
        if (strcmp(period, periods[i].name) == 0)
            return periods[i].hour_count * 3'600'000;
    return -1;
}

static cJSON *parse_limit(const char **expected, struct arena *arena, const char *value)
{
    const char *slash = strrchr(value, '/');
    *expected = "ASSET=AMOUNT/PERIOD, such as SOL=2/day, where PERIOD is tx, hour, day, week or "
                "month";
    for (size_t i = 0; slash && strchr(value, '=') && i < COUNT(periods); i++) {
        if (strcasecmp(slash + 1, periods[i].name) != 0)
            continue;
        cJSON *limit =
            parse_threshold(expected, arena, arena_copy(arena, span_from_range(value, slash)));
        if (limit)
            json_add_string(arena, limit, "period", periods[i].name);
        return limit;
    }
    return nullptr;
}

static cJSON *parse_lifetime(const char **expected, struct arena *arena, const char *value)
{
    static const char units[] = "smhdw";
    static const uint64_t unit_seconds[] = {1, 60, 3600, 86400, 604800};
    size_t digit_count = strspn(value, "0123456789");
    const char *unit =
        strlen(value) == digit_count + 1 ? strchr(units, value[digit_count]) : nullptr;
    uint64_t count;
    *expected = "a duration of at most 100 years, as a positive integer and s, m, h, d or w, such "
                "as 30d";
    if (!unit || !string_to_unsigned(&count, (struct span){value, digit_count}) || !count ||
        count > MAX_LIFETIME_DAYS * UINT64_C(86400) / unit_seconds[unit - units])
        return nullptr;
    char time[CLOCK_STRING_SIZE];
    int64_t lifetime_ms = (int64_t)(count * unit_seconds[unit - units] * 1000);
    return json_new_string(arena, clock_format(time, clock_get_unix_ms() + lifetime_ms));
}

const struct grant_option grant_options[] = {
    {"wallet", "wallets", "scope", ROLE_READER, ROLE_AGENT, parse_uuid, true},
    {"agent", "agent", "scope", ROLE_READER, ROLE_AGENT, parse_uuid, false},
    {"any-wallet", "anyWallet", "scope", ROLE_READER, ROLE_AGENT, nullptr, false},
    {"limit", "limits", "limit", ROLE_AGENT, ROLE_AGENT, parse_limit, true},
    {"unlimited", "unlimited", "limit", ROLE_AGENT, ROLE_AGENT, nullptr, false},
    {"recipient", "recipients", nullptr, ROLE_AGENT, ROLE_AGENT, parse_address, true},
    {"approve-above", "approveAbove", nullptr, ROLE_AGENT, ROLE_AGENT, parse_threshold, true},
    {"signer", "signer", nullptr, ROLE_AGENT, ROLE_OPERATOR, parse_address, false},
    {"expires", "expiresAt", nullptr, ROLE_READER, ROLE_OPERATOR, parse_lifetime, false},
    {},
};

/* Returns the item of `list` that `item` repeats: an equal string, or the same asset and period. */
static cJSON *find_same_subject(const cJSON *list, const cJSON *item)
{
    const char *asset = json_get_string(item, "asset"), *period = json_get_string(item, "period");
    JSON_FOR_EACH (other, list)
        if (asset ? json_member_equals(other, "asset", asset) &&
                        (!period || json_member_equals(other, "period", period))
                  : json_equal(other, item))
            return other;
    return nullptr;
}

static bool is_in_same_group(const struct grant_option *a, const struct grant_option *b)
{
    return a != b && a->group && b->group && strcmp(a->group, b->group) == 0;
}

/* Adds one occurrence of `option` to `changes`. Returns nullptr, or an error message. */
static const char *parse_option(cJSON *changes, struct arena *arena, enum role role,
                                const struct grant_option *option, const char *value)
{
    if (role < option->min_role || role > option->max_role)
        return arena_format(arena, "--%s does not apply to the %s role, which %s; use --role agent",
                            option->name, role_names[role],
                            role == ROLE_READER ? "spends nothing" : "may lift any limit");
    for (const struct grant_option *other = grant_options; other->name; other++)
        if (is_in_same_group(option, other) && json_get(changes, other->member))
            return arena_format(arena, "--%s cannot be combined with --%s", option->name,
                                other->name);
    const char *expected = nullptr;
    cJSON *item =
        option->parse ? option->parse(&expected, arena, value) : json_new_boolean(arena, true);
    if (!item)
        return arena_format(arena, "--%s takes %s; received \"%s\"", option->name, expected,
                            string_format_excerpt(arena, span_from_string(value), 100));
    cJSON *previous = json_get(changes, option->member);
    if (previous && (!option->repeats || find_same_subject(previous, item)))
        return arena_format(arena, "--%s is given twice%s", option->name,
                            option->repeats ? " for the same value, or asset and period" : "");
    if (option->repeats)
        json_push(previous ? previous : json_add(changes, option->member, json_new_array(arena)),
                  item);
    else
        json_add(changes, option->member, item);
    return nullptr;
}

static const char *merge_member(cJSON *grant, struct arena *arena,
                                const struct grant_option *option, cJSON *value)
{
    const cJSON *previous = json_get(grant, option->member);
    JSON_FOR_EACH (item, previous)
        if (cJSON_IsObject(item) && !find_same_subject(value, item))
            json_push(value, json_copy(arena, item));
    if (cJSON_GetArraySize(value) > MAX_LIST_ITEMS)
        return arena_format(arena, "--%s has %d values, and the limit is %d", option->name,
                            cJSON_GetArraySize(value), MAX_LIST_ITEMS);
    for (const struct grant_option *other = grant_options; other->name; other++)
        if ((other == option || is_in_same_group(option, other)) && json_get(grant, other->member))
            json_remove(grant, json_get(grant, other->member));
    json_add(grant, option->member, json_copy(arena, value));
    return nullptr;
}

/* A threshold for an asset that cannot be spent is probably a typo, which would hold no payment. */
static const char *check_thresholds(const cJSON *grant, struct arena *arena,
                                    const cJSON *thresholds)
{
    const cJSON *limits = json_get(grant, "limits");
    JSON_FOR_EACH (threshold, limits ? thresholds : nullptr)
        if (!find_same_subject(limits, threshold))
            return arena_format(arena, "--approve-above %s: this asset has no --limit",
                                json_get_string(threshold, "asset"));
    return nullptr;
}

const char *grant_apply_options(cJSON *grant, struct arena *arena, enum role role,
                                const struct string_pair *options, size_t count)
{
    cJSON *changes = json_new_object(arena);
    const char *error = nullptr;
    for (size_t i = 0; i < count; i++)
        for (const struct grant_option *option = grant_options; option->name && !error; option++)
            if (strcmp(option->name, options[i].name) == 0)
                error = parse_option(changes, arena, role, option, options[i].value);
    const cJSON *thresholds = json_get(changes, "approveAbove");
    thresholds = thresholds ? json_copy(arena, thresholds) : nullptr;
    for (const struct grant_option *option = grant_options; option->name && !error; option++)
        if (json_get(changes, option->member))
            error = merge_member(grant, arena, option, json_get(changes, option->member));
    return error ? error : check_thresholds(grant, arena, thresholds);
}

/* Parses the output of clock_format, rounding down to a second. */
static bool parse_time(int64_t *unix_ms, const char *text)
{
    struct tm fields = {};
    if (!strptime(text, "%Y-%m-%dT%H:%M:%S", &fields))
        return false;
    *unix_ms = timegm(&fields) * 1000;
    return *unix_ms > 0;
}

bool grant_assign_to_caller(struct caller *caller, struct arena *arena, const cJSON *record)
{
    struct buffer grant = {.arena = arena};
    buffer_append_byte(&grant, '{');
    for (const struct grant_option *option = grant_options; option->name; option++) {
        const cJSON *value = json_get(record, option->member);
        if (value) {
            json_write_name(&grant, option->member);
            json_write(&grant, value);
        }
    }
    buffer_append_byte(&grant, '}');
    caller->grant = buffer_to_span(&grant);
    caller->agent = json_get_string(record, "agent");
    caller->signer = json_get_string(record, "signer");
    caller->is_scoped = caller->agent || json_get(record, "wallets");
    caller->has_scope = caller->is_scoped || json_get(record, "anyWallet");
    caller->has_limit = json_get(record, "limits") || json_get(record, "unlimited");
    JSON_FOR_EACH (limit, json_get(record, "limits"))
        if (grant_get_window_ms(json_get_string(limit, "period")) < 0)
            return false;
    const char *expires_at = json_get_string(record, "expiresAt");
    return !expires_at || parse_time(&caller->expires_at_ms, expires_at);
}

static void append_option(struct buffer *out, const char *name, const cJSON *value,
                          const char *separator)
{
    const char *period = json_get_string(value, "period");
    buffer_append_format(out, "%s--%s", separator, name);
    if (cJSON_IsString(value))
        buffer_append_format(out, " %s", value->valuestring);
    else if (cJSON_IsObject(value))
        buffer_append_format(out, " %s=%s%s%s", json_get_string(value, "asset"),
                             json_get_string(value, "amount"), period ? "/" : "",
                             period ? period : "");
}

void grant_append_options(struct buffer *out, const cJSON *record, const char *separator)
{
    for (const struct grant_option *option = grant_options; option->name; option++) {
        const cJSON *value = json_get(record, option->member);
        if (value && !option->repeats)
            append_option(out, option->name, value, separator);
        JSON_FOR_EACH (item, value)
            append_option(out, option->name, item, separator);
    }
}

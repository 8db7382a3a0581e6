#include "journal/limits.h"
#include "auth/grant.h"
#include "base/os/clock.h"
#include "solana/amount.h"
#include "json/write.h"

struct limit {
    const char *asset, *amount, *period;
    int64_t window_ms; /* 0 for a limit on each transaction */
};

static struct limit parse_limit(const cJSON *item)
{
    const char *period = json_get_string(item, "period");
    return (struct limit){json_get_string(item, "asset"), json_get_string(item, "amount"), period,
                          grant_get_window_ms(period)};
}

static uint64_t get_used_units(const struct limit *limit, const struct usage *usage)
{
    return limit->window_ms ? usage_get_total(usage, limit->window_ms) : 0;
}

static const char *format_amount(struct arena *arena, uint64_t units, unsigned decimals)
{
    return amount_format(arena_alloc(arena, AMOUNT_STRING_SIZE), units, decimals);
}

static cJSON *create_error_data(struct arena *arena, const struct asset_amount *amount)
{
    cJSON *data = json_new_object(arena);
    json_add_string(arena, data, "asset", amount->asset);
    json_add_string(arena, data, "requested",
                    format_amount(arena, amount->units, amount->decimals));
    return data;
}

static bool check_limit(struct call *call, const struct limit *limit, const struct usage *usage,
                        const struct asset_amount *amount)
{
    struct arena *arena = call->arena;
    uint64_t max_units, used_units = get_used_units(limit, usage);
    const char *error = amount_parse(&max_units, span_from_string(limit->amount), amount->decimals);
    if (error)
        return call_fail(call, ERROR_FORBIDDEN,
                         "--limit %s=%s/%s %s for a mint with %u decimals; an operator corrects it "
                         "with solua token update",
                         limit->asset, limit->amount, limit->period, error, amount->decimals);
    uint64_t remaining_units = used_units < max_units ? max_units - used_units : 0;
    if (amount->units <= remaining_units)
        return true;
    int64_t wait_ms = amount->units > max_units
                          ? -1
                          : usage_get_wait_ms(usage, limit->window_ms, max_units - amount->units);
    char time[CLOCK_STRING_SIZE];
    const char *remaining = format_amount(arena, remaining_units, amount->decimals);
    const char *available_at =
        wait_ms < 0 ? nullptr : clock_format(time, call_get_unix_ms(call) + wait_ms);
    cJSON *data = create_error_data(arena, amount);
    json_add_string(arena, data, "limit", limit->amount);
    json_add_string(arena, data, "period", limit->period);
    json_add_string(arena, data, "remaining", remaining);
    json_add_string(arena, data, "availableAt", available_at);
    call_fail(call, ERROR_FORBIDDEN,
              "Spending limit exceeded, and nothing was sent: this payment may cost up to %s %s "
              "with fees and rent, and %s of --limit %s=%s/%s remains. %s%s",
              json_get_string(data, "requested"), limit->asset, remaining, limit->asset,
              limit->amount, limit->period,
              available_at                ? "Enough is available at "
              : amount->units > max_units ? "It needs a higher limit"
                                          : "Unsettled payments reserve the rest; see journal.list",
              available_at ? available_at : "");
    call->error.data = json_print(arena, data);
    return false;
}

bool limits_check(struct call *call, const struct usage *usage, const struct asset_amount *amount)
{
    const struct caller *caller = call->caller;
    if (caller->role == ROLE_OPERATOR || json_find_member(caller->grant, "unlimited").data)
        return true;
    struct json_error error;
    const cJSON *grant =
        caller->grant.data ? json_parse_lenient(call->arena, caller->grant, &error) : nullptr;
    bool has_limit = false;
    JSON_FOR_EACH (item, json_get(grant, "limits")) {
        struct limit limit = parse_limit(item);
        if (strcmp(limit.asset, amount->asset) != 0)
            continue;
        if (!check_limit(call, &limit, usage, amount))
            return false;
        has_limit = true;
    }
    if (has_limit)
        return true;
    call_fail(call, ERROR_FORBIDDEN,
              "%s has no limit for %s, so it cannot spend it, even as a fee; an operator adds "
              "--limit %s=AMOUNT/PERIOD",
              caller->name, amount->asset, amount->asset);
    call->error.data = json_print(call->arena, create_error_data(call->arena, amount));
    return false;
}

cJSON *limits_describe(struct call *call, const char *caller_name, const cJSON *grant,
                       const cJSON *decimals)
{
    struct arena *arena = call->arena;
    cJSON *descriptions = json_new_array(arena);
    JSON_FOR_EACH (item, json_get(grant, "limits")) {
        struct limit limit = parse_limit(item);
        struct usage usage;
        if (!usage_load(&usage, call, caller_name, limit.asset))
            return nullptr;
        cJSON *description = json_push(descriptions, json_copy(arena, item));
        uint64_t places = SOL_DECIMALS, max_units, used_units = get_used_units(&limit, &usage);
        bool has_decimals = strcmp(limit.asset, "SOL") == 0 ||
                            (json_to_unsigned(&places, json_get(decimals, limit.asset)) &&
                             places <= AMOUNT_MAX_DECIMALS);
        if (!has_decimals ||
            amount_parse(&max_units, span_from_string(limit.amount), (unsigned)places)) {
            json_add_string(arena, description, "usedBaseUnits",
                            format_amount(arena, used_units, 0));
            continue;
        }
        json_add_string(arena, description, "used",
                        format_amount(arena, used_units, (unsigned)places));
        json_add_string(arena, description, "remaining",
                        format_amount(arena, used_units < max_units ? max_units - used_units : 0,
                                      (unsigned)places));
    }
    return descriptions;
}

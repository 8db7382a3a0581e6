#include "proposal/bounds.h"
#include "base/string.h"
#include "proposal/totals.h"
#include "proposal/verify_transaction.h"
#include "solana/token.h"

#define SOL "SOL"
#define WRAPPED_SOL_MINT "So11111111111111111111111111111111111111112"
#define VIOLATION "The simulation violates the proposal's bounds: "

enum { MAX_BOUNDS = 16 };

struct balance {
    const char *asset;
    __int128 change, min_change;
};

struct balance_list {
    struct arena *arena;
    struct balance *items;
    size_t count;
};

static struct balance *get_balance(struct balance_list *list, const char *asset)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].asset, asset) == 0)
            return &list->items[i];
    ARENA_PUSH(list->arena, list->items, list->count) = (struct balance){.asset = asset};
    return &list->items[list->count - 1];
}

static bool read_bounds(struct balance_list *out, struct call *call, const cJSON *bounds)
{
    *out = (struct balance_list){.arena = call->arena};
    if (bounds && (!cJSON_IsArray(bounds) || cJSON_GetArraySize(bounds) > MAX_BOUNDS))
        return call_fail(call, ERROR_INVALID, "bounds must be an array of at most %d", MAX_BOUNDS);
    JSON_FOR_EACH (bound, bounds) {
        const char *asset = json_get_string(bound, "asset");
        const char *decrease = json_get_string(bound, "maxDecrease");
        const char *text = decrease ? decrease : json_get_string(bound, "minIncrease");
        size_t index = out->count;
        struct pubkey mint;
        uint64_t amount;
        if (!asset || cJSON_GetArraySize(bound) != 2 ||
            (strcmp(asset, SOL) != 0 && !pubkey_parse(&mint, span_from_string(asset))) ||
            !string_to_unsigned(&amount, span_from_string(text)))
            return call_fail(call, ERROR_INVALID,
                             "bounds[%zu] must have an asset (\"SOL\" or a mint), and either "
                             "maxDecrease or minIncrease as a string of base units",
                             index);
        get_balance(out, strcmp(asset, WRAPPED_SOL_MINT) == 0 ? SOL : asset)->min_change =
            decrease ? -(__int128)amount : amount;
        if (out->count == index)
            return call_fail(call, ERROR_INVALID, "bounds[%zu] repeats the asset %s", index, asset);
    }
    return true;
}

bool bounds_validate(struct call *call, const cJSON *bounds)
{
    struct balance_list list;
    return read_bounds(&list, call, bounds);
}

/* Adds the holdings of `account`, times `sign`, if it is the signer's. Returns whether it is. */
static bool add_holdings(struct balance_list *list, const struct pubkey *signer,
                         const struct account *account, uint64_t token_amount, int sign)
{
    struct token_account token;
    bool is_token_account = token_decode_account(&token, &account->owner, account->data);
    if (!pubkey_equal(is_token_account ? token.owner : &account->address, signer))
        return false;
    get_balance(list, SOL)->change += sign * (__int128)account->lamports;
    if (is_token_account && !token.is_native)
        get_balance(list, pubkey_to_string(list->arena, token.mint))->change +=
            sign * (__int128)token_amount;
    return true;
}

static bool add_change(struct balance_list *list, struct call *call, const struct pubkey *signer,
                       const struct account_change *change)
{
    const struct account *before = &change->before, *after = &change->after;
    bool was_owned = add_holdings(list, signer, before, totals_get_tokens_before(change), -1);
    bool is_owned = add_holdings(list, signer, after, totals_get_tokens_after(change), 1);
    const char *address = pubkey_to_string(call->arena, &before->address);
    if ((was_owned || is_owned) && change->is_inexact && !change->has_lamports_before)
        return call_fail(call, ERROR_INVALID,
                         "The proposal's bounds cannot be verified, because another transaction "
                         "wrote account %s during the simulation; try again",
                         address);
    /* The signer may be the authority of an account whose value is unknown, such as a stake. */
    if (!was_owned && before->data.len &&
        memmem(before->data.data, before->data.len, signer, PUBKEY_BYTES) &&
        (after->lamports < before->lamports || !span_equal(before->data, after->data)))
        return call_fail(call, ERROR_INVALID,
                         VIOLATION "it changes account %s, whose data names the signer", address);
    return true;
}

/* A fee above this is a loss like any other, as a prebuilt transaction sets its own. */
static uint64_t compute_exempt_fee(const struct simulation *simulation)
{
    uint64_t limit = 0;
    for (size_t i = 0; i < simulation->part_count; i++) {
        uint64_t priority_fee = simulation->parts[i].proposal.priority_fee;
        limit += simulation->runs[i].transaction->signer_count * SIGNATURE_FEE +
                 (priority_fee ? priority_fee : WALLET_FEE_ALLOWANCE);
    }
    return simulation->fee < limit ? simulation->fee : limit;
}

static const char *format_change(struct arena *arena, __int128 change)
{
    return arena_format(arena, "%s%ju", change < 0 ? "-" : "+",
                        (uintmax_t)(change < 0 ? -change : change));
}

bool bounds_check(struct call *call, const struct proposal *proposal,
                  const struct simulation *simulation)
{
    struct balance_list list;
    if (!proposal->bounds)
        return true;
    if (!read_bounds(&list, call, proposal->bounds))
        return false;
    /* The balances account for the contents of a closed account. */
    JSON_FOR_EACH (change, json_get(simulation->summary, "changes"))
        if (json_get_boolean(change, "alarm") && !json_member_equals(change, "kind", "closed"))
            return call_fail(call, ERROR_INVALID, VIOLATION "account %s: %s",
                             json_get_string(change, "account"), json_get_string(change, "text"));
    for (size_t k = 0; k < simulation->part_count; k++)
        for (size_t i = 0; i < simulation->runs[k].change_count; i++)
            if (!add_change(&list, call, &proposal->signer, &simulation->runs[k].changes[i]))
                return false;
    get_balance(&list, SOL)->change += compute_exempt_fee(simulation);
    for (size_t i = 0; i < list.count; i++) {
        const struct balance *balance = &list.items[i];
        if (balance->change < balance->min_change)
            return call_fail(call, ERROR_INVALID,
                             VIOLATION "the signer's balance of %s changes by %s base units, and "
                                       "the minimum is %s",
                             balance->asset, format_change(call->arena, balance->change),
                             format_change(call->arena, balance->min_change));
    }
    return true;
}

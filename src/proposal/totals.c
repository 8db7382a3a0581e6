#include "proposal/totals.h"
#include "proposal/account_state.h"
#include "solana/byte_reader.h"
#include "solana/token.h"
#include <stdckdint.h>

enum { TOKEN_AMOUNT_OFFSET = 64, TOKEN_AMOUNT_END = 72 };

static uint64_t get_token_amount(const struct account *account)
{
    struct token_account token;
    return token_decode_account(&token, &account->owner, account->data) ? token.amount : 0;
}

uint64_t totals_get_tokens_before(const struct account_change *change)
{
    return change->has_tokens_before ? change->tokens_before : get_token_amount(&change->before);
}

uint64_t totals_get_tokens_after(const struct account_change *change)
{
    return get_token_amount(&change->after);
}

static uint64_t compute_decrease(uint64_t before, uint64_t after)
{
    return before > after ? before - after : 0;
}

/* Credits are ignored, because the transactions can land in any order. */
static bool check_account_balances(struct call *call, const struct simulation *simulation,
                                   const struct account_change *account)
{
    const struct pubkey *address = &account->before.address;
    bool is_signer = pubkey_equal(address, &simulation->parts->proposal.signer);
    uint64_t min_lamports = account_state_compute_wallet_minimum(simulation->runs->rent);
    uint64_t lamports = account->before.lamports, tokens = totals_get_tokens_before(account);
    for (size_t k = 0; k < simulation->part_count; k++)
        for (size_t i = 0; i < simulation->runs[k].change_count; i++) {
            const struct account_change *change = &simulation->runs[k].changes[i];
            if (!pubkey_equal(&change->before.address, address))
                continue;
            bool lacks_lamports =
                ckd_sub(&lamports, lamports,
                        compute_decrease(change->before.lamports, change->after.lamports)) ||
                (is_signer && lamports && lamports < min_lamports);
            if (lacks_lamports || ckd_sub(&tokens, tokens,
                                          compute_decrease(totals_get_tokens_before(change),
                                                           totals_get_tokens_after(change))))
                return call_fail(
                    call, ERROR_INVALID,
                    "Account %s has %ju %s, too few for the whole batch: they run out in "
                    "transaction %zu of %zu",
                    pubkey_to_string(call->arena, address),
                    (uintmax_t)(lacks_lamports ? account->before.lamports
                                               : totals_get_tokens_before(account)),
                    lacks_lamports ? "lamports" : "base units of its token", k + 1,
                    simulation->part_count);
        }
    return true;
}

bool totals_check_balances(struct call *call, const struct simulation *simulation)
{
    for (size_t k = 0; simulation->part_count > 1 && k < simulation->part_count; k++)
        for (size_t i = 0; i < simulation->runs[k].change_count; i++)
            if (!check_account_balances(call, simulation, &simulation->runs[k].changes[i]))
                return false;
    return true;
}

static bool alters_only_balances(const struct account_change *change)
{
    const struct account *before = &change->before, *after = &change->after;
    if (!before->exists || !after->exists || !pubkey_equal(&before->owner, &after->owner) ||
        before->data.len != after->data.len)
        return false;
    if (!account_change_get_mint(change))
        return span_equal(before->data, after->data);
    return memcmp(before->data.data, after->data.data, TOKEN_AMOUNT_OFFSET) == 0 &&
           span_equal(span_skip(before->data, TOKEN_AMOUNT_END),
                      span_skip(after->data, TOKEN_AMOUNT_END));
}

/* Returns false, and changes nothing, if a balance would be out of range. */
static bool add_balances(struct account_change *total, struct arena *arena,
                         const struct account_change *change)
{
    uint64_t lamports, tokens;
    if (ckd_add(&lamports, total->after.lamports,
                (__int128)change->after.lamports - change->before.lamports) ||
        ckd_add(&tokens, totals_get_tokens_after(total),
                (__int128)totals_get_tokens_after(change) - totals_get_tokens_before(change)))
        return false;
    total->after.lamports = lamports;
    total->is_inexact |= change->is_inexact;
    if (account_change_get_mint(total)) {
        struct buffer data = {.arena = arena};
        buffer_append(&data, (struct span){total->after.data.data, TOKEN_AMOUNT_OFFSET});
        buffer_append_le(&data, tokens, sizeof tokens);
        buffer_append(&data, span_skip(total->after.data, TOKEN_AMOUNT_END));
        total->after.data = buffer_to_span(&data);
    }
    return true;
}

/* Each simulation creates a token account that several transactions pay into, but on chain only the
 * first does. Adds the tokens of `change` to `total`, if both are such a creation. */
static bool add_repeated_creation(struct account_change *total, struct arena *arena,
                                  const struct account_change *change)
{
    struct token_account token;
    struct account_change deposit = {
        .before = total->after, .after = change->after, .has_tokens_before = true};
    return !total->before.exists && !change->before.exists &&
           token_decode_account(&token, &change->after.owner, change->after.data) &&
           !token.is_native && deposit.before.lamports == deposit.after.lamports &&
           alters_only_balances(&deposit) && add_balances(total, arena, &deposit);
}

/* `signer` and `run_signer` are the signer's total and its change in the transaction of `change`.
 */
static bool merge_change(struct account_change *total, struct arena *arena,
                         const struct account_change *change, struct account_change *signer,
                         const struct account_change *run_signer)
{
    if (!pubkey_equal(&total->before.address, &change->before.address))
        return false;
    if (alters_only_balances(total) && alters_only_balances(change))
        return add_balances(total, arena, change);
    uint64_t rent = change->after.lamports;
    if (compute_decrease(run_signer->before.lamports, run_signer->after.lamports) < rent ||
        !add_repeated_creation(total, arena, change))
        return false;
    signer->after.lamports += rent;
    return true;
}

struct account_change *totals_merge_changes(size_t *count, struct arena *arena,
                                            const struct simulation *simulation)
{
    struct account_change *totals = nullptr;
    *count = 0;
    for (size_t k = 0; k < simulation->part_count; k++)
        for (size_t i = 0; i < simulation->runs[k].change_count; i++) {
            const struct account_change *change = &simulation->runs[k].changes[i];
            bool is_merged = false;
            for (size_t j = 0; !is_merged && j < *count; j++)
                is_merged =
                    merge_change(&totals[j], arena, change, totals, simulation->runs[k].changes);
            if (!is_merged)
                ARENA_PUSH(arena, totals, *count) = *change;
        }
    return totals;
}

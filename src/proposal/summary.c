#include "proposal/summary.h"
#include "proposal/account_state.h"
#include "proposal/amount_text.h"
#include "proposal/totals.h"
#include "solana/token_extension.h"

enum { TRANSFER_FEE_EXTENSION = 1 };
enum asset { ASSET_SOL, ASSET_STAKED_SOL, ASSET_DEPOSITED_SOL, ASSET_TOKEN };

/* One holder's net change in one asset. */
struct balance {
    const struct pubkey *holder; /* nullptr for the total of all holders of a token */
    enum asset asset;
    const struct pubkey *mint;
    const struct account_change *source; /* formats the token's amounts */
    __int128 change;
};

struct ledger {
    struct arena *arena;
    const struct summary_input *input;
    struct balance *balances;
    size_t count;
    uint64_t rent, rent_refund;
    size_t rented_count;
};

static void add_balance(struct ledger *ledger, struct balance balance)
{
    for (size_t i = 0; i < ledger->count; i++) {
        struct balance *existing = &ledger->balances[i];
        if (existing->asset == balance.asset && is_same_key(existing->holder, balance.holder) &&
            is_same_key(existing->mint, balance.mint)) {
            existing->change += balance.change;
            return;
        }
    }
    ARENA_PUSH(ledger->arena, ledger->balances, ledger->count) = balance;
}

static uint64_t subtract_saturating(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t get_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Returns the account's lamports, without those that its wrapped SOL represents. */
static uint64_t get_unwrapped_lamports(const struct account_state *state, uint64_t tokens)
{
    return subtract_saturating(state->account->lamports, state->tokens.is_native ? tokens : 0);
}

/* Adds `sign` times the holdings of `state`. */
static void add_holdings(struct ledger *ledger, const struct account_change *change,
                         const struct account_state *state, __int128 sign, uint64_t lamports,
                         uint64_t tokens)
{
    static const struct account_change unknown_token;
    bool is_deposit =
        state->type != ACCOUNT_OTHER && is_same_key(state->holder, ledger->input->signer);
    enum asset asset = state->type == ACCOUNT_STAKE ? ASSET_STAKED_SOL
                       : is_deposit                 ? ASSET_DEPOSITED_SOL
                                                    : ASSET_SOL;
    add_balance(ledger, (struct balance){state->holder, asset, .change = sign * lamports});
    if (state->type != ACCOUNT_TOKEN)
        return;
    const struct pubkey *mint = state->tokens.mint;
    bool is_known = change->mint && pubkey_equal(&change->mint->address, mint);
    struct balance balance = {state->holder, ASSET_TOKEN, mint, is_known ? change : &unknown_token,
                              sign * tokens};
    add_balance(ledger, balance);
    balance.holder = nullptr;
    if (!state->tokens.is_native)
        add_balance(ledger, balance);
}

/* A token account or a mint has lamports only for rent, perhaps at an earlier, higher rate. */
static uint64_t compute_rent(const struct ledger *ledger, const struct account_state *state)
{
    bool is_token_state = state->type == ACCOUNT_TOKEN || state->type == ACCOUNT_MINT;
    return account_state_compute_rent(is_token_state ? nullptr : ledger->input->rent_sysvar,
                                      state->account->data.len);
}

static void add_change(struct ledger *ledger, const struct account_change *change)
{
    struct account_state before = account_state_decode(ledger->arena, &change->before),
                         after = account_state_decode(ledger->arena, &change->after);
    uint64_t tokens_before = totals_get_tokens_before(change), tokens_after = after.tokens.amount;
    uint64_t lamports_before = get_unwrapped_lamports(&before, tokens_before),
             lamports_after = get_unwrapped_lamports(&after, tokens_after);
    uint64_t rent_before = compute_rent(ledger, &before);
    uint64_t rent = get_min(subtract_saturating(compute_rent(ledger, &after), rent_before),
                            subtract_saturating(lamports_after, lamports_before));
    uint64_t refund = !change->after.exists && is_same_key(before.holder, ledger->input->signer)
                          ? get_min(rent_before, lamports_before)
                          : 0;
    ledger->rent += rent;
    ledger->rented_count += rent > 0;
    ledger->rent_refund += refund;
    add_holdings(ledger, change, &before, -1, lamports_before - refund, tokens_before);
    add_holdings(ledger, change, &after, 1, lamports_after - rent, tokens_after);
}

cJSON *summary_append_row(cJSON *rows, struct arena *arena, const char *kind, const char *label,
                          const char *text)
{
    cJSON *row = json_push(rows, json_new_object(arena));
    json_add_string(arena, row, "kind", kind);
    json_add_string(arena, row, "label", label);
    json_add_string(arena, row, "text", text);
    return row;
}

static cJSON *append_balance(cJSON *rows, const struct ledger *ledger, const char *kind,
                             const char *label, const struct balance *balance)
{
    static const char *const suffixes[] = {"", " in stake", " in your other accounts"};
    struct arena *arena = ledger->arena;
    __int128 magnitude = balance->change < 0 ? -balance->change : balance->change;
    uint64_t units = magnitude < UINT64_MAX ? (uint64_t)magnitude : UINT64_MAX;
    const char *text =
        balance->asset == ASSET_TOKEN
            ? format_tokens(arena, balance->source, SIGN_NONE, units, ledger->input->unix_time).text
            : arena_format(arena, "%s%s", format_sol(arena, units), suffixes[balance->asset]);
    cJSON *row = summary_append_row(rows, arena, kind, label, text);
    if (balance->mint && !balance->source->token.is_canonical)
        json_add(row, "mint", pubkey_to_json(arena, balance->mint));
    return row;
}

static bool is_writable(const struct summary_input *input, const struct pubkey *address)
{
    for (size_t i = 0; i < input->change_count; i++)
        if (pubkey_equal(&input->changes[i].before.address, address))
            return true;
    return false;
}

/* Explains a token total that is not 0. Only a writable mint can change its supply. */
static void append_token_total(cJSON *rows, const struct ledger *ledger,
                               const struct balance *total)
{
    const struct account *account = total->source->mint;
    struct mint mint;
    bool has_fee =
        account && token_decode_mint(&mint, &account->owner, account->data) &&
        extension_find(mint.extensions, (enum extension_type)TRANSFER_FEE_EXTENSION).data;
    if (total->change > 0)
        append_balance(rows, ledger, "change", "Issued", total);
    else if (!is_writable(ledger->input, total->mint) && has_fee)
        append_balance(rows, ledger, "cost", "Token transfer fee, from the amount sent", total);
    else
        append_balance(rows, ledger, "change", has_fee ? "Burned or withheld" : "Burned", total);
}

static void append_costs(cJSON *rows, const struct ledger *ledger)
{
    struct arena *arena = ledger->arena;
    summary_append_row(rows, arena, "cost", "Network fee", format_sol(arena, ledger->input->fee));
    if (ledger->rent)
        summary_append_row(rows, arena, "cost",
                           arena_format(arena, "Rent for %zu account%s", ledger->rented_count,
                                        ledger->rented_count == 1 ? "" : "s"),
                           format_sol(arena, ledger->rent));
}

cJSON *summary_create(struct arena *arena, const struct summary_input *input)
{
    struct ledger ledger = {.arena = arena, .input = input};
    for (size_t i = 0; i < input->change_count; i++)
        add_change(&ledger, &input->changes[i]);
    add_balance(&ledger, (struct balance){input->signer, ASSET_SOL,
                                          .change = (__int128)input->fee + ledger.rent -
                                                    ledger.rent_refund});

    cJSON *rows = json_new_array(arena);
    const struct balance *end = ledger.balances + ledger.count, *balance;
    for (balance = ledger.balances; balance < end; balance++)
        if (is_same_key(balance->holder, input->signer) && balance->change < 0)
            append_balance(rows, &ledger, "sent", "Leaves", balance);
    for (balance = ledger.balances; balance < end; balance++)
        if (is_same_key(balance->holder, input->signer) && balance->change > 0)
            append_balance(rows, &ledger, "received", "Arrives", balance);
    if (ledger.rent_refund)
        summary_append_row(rows, arena, "received", "Rent released",
                           format_sol(arena, ledger.rent_refund));
    for (balance = ledger.balances; balance < end; balance++)
        if (balance->holder && !pubkey_equal(balance->holder, input->signer) && balance->change > 0)
            json_add(append_balance(rows, &ledger, "recipient", "To", balance), "address",
                     pubkey_to_json(arena, balance->holder));
    JSON_FOR_EACH (row, input->other_rows)
        json_push(rows, json_copy(arena, row));
    for (balance = ledger.balances; balance < end; balance++)
        if (!balance->holder && balance->change)
            append_token_total(rows, &ledger, balance);
    append_costs(rows, &ledger);
    return rows;
}

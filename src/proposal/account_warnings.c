#include "proposal/account_warnings.h"
#include "proposal/account_state.h"
#include "proposal/amount_text.h"
#include "proposal/totals.h"
#include "solana/programs.h"
#include "solana/token_extension.h"
#include <sodium.h>

/* For a whole proposal: the rent of about 7 KB. */
enum { MAX_ORDINARY_RENT_LAMPORTS = 50'000'000 };

static void warn_of_token(struct warning_list warnings, const struct pubkey *signer,
                          const struct account_change *change)
{
    struct arena *arena = warnings.arena;
    const struct pubkey *address = &change->mint->address;
    struct account_state mint = account_state_decode(arena, change->mint);
    const struct pubkey *delegate = account_state_find_authority(&mint, "delegate"),
                        *hook = account_state_find_authority(&mint, "transferHook");
    if (change->token.imitated_symbol)
        warning_append(warnings, "imitation", address,
                       arena_format(arena, "This token is not %s", change->token.imitated_symbol),
                       "Its name or symbol imitates %s, but it is another token, which may be "
                       "worthless.",
                       change->token.imitated_symbol);
    if (delegate && !pubkey_equal(delegate, signer))
        warning_append(warnings, "permanentDelegate", address,
                       "This token has a permanent delegate",
                       "%s can take or burn it from any account, at any time.",
                       pubkey_to_string(arena, delegate));
    if (hook)
        warning_append(warnings, "transferHook", address, "This token has a transfer hook",
                       "Program %s runs on each transfer, and can prevent you from moving it.",
                       pubkey_to_string(arena, hook));
}

/* For an account that the transaction allocates or assigns, in a layout that is not known. */
static void warn_of_new_account(struct warning_list warnings, const struct pubkey *signer,
                                const struct account *account)
{
    struct arena *arena = warnings.arena;
    struct span data = account->data;
    uint64_t rent = account_state_compute_rent(nullptr, data.len);
    bool is_empty = !data.len || sodium_is_zero((const unsigned char *)data.data, data.len);
    /* Such an account of a built-in program is a multisig, which other keys may control. */
    bool names_signer = !is_empty && !program_get_name(&account->owner) &&
                        memmem(data.data, data.len, signer, PUBKEY_BYTES);
    if (is_empty && program_get_name(&account->owner))
        warning_append(warnings, "funding", &account->address,
                       "You pay for an account that is left uninitialized",
                       "Whoever initializes it first can take its %s.",
                       format_sol(arena, account->lamports));
    else if (is_empty || (!names_signer && account->lamports > rent))
        warning_append(warnings, "funding", &account->address,
                       "You pay for an account that a program controls",
                       "Only %s can release its %s.", program_format_name(arena, &account->owner),
                       format_sol(arena, account->lamports));
}

/* Anyone can create an account for the signer, and keep an authority or set a lockup on it. */
static void warn_of_own_deposit(struct warning_list warnings, const struct pubkey *signer,
                                const struct account_state *state, uint64_t deposit)
{
    struct arena *arena = warnings.arena;
    const struct pubkey *address = &state->account->address;
    const cJSON *lockup = json_get(state->native, "lockup");
    for (size_t i = 0; i < state->authority_count; i++) {
        const struct authority *authority = &state->authorities[i];
        if (!pubkey_equal(authority->key, signer) && authority->key != state->tokens.delegate)
            warning_append(
                warnings, "funding", address,
                arena_format(arena, "Someone else has an authority over this %s", state->type_name),
                "It receives %s, but %s is its %s, and can %s.", format_sol(arena, deposit),
                pubkey_to_string(arena, authority->key), authority->name, authority->capability);
    }
    if ((account_state_get_number(lockup, "epoch") ||
         account_state_get_number(lockup, "unixTimestamp")) &&
        !json_member_equals(lockup, "custodian", pubkey_to_string(arena, signer)) &&
        !warning_exists(warnings, "lockup", address))
        warning_append(warnings, "lockup", address, "You fund a stake account that has a lockup",
                       "While the lockup lasts, you cannot withdraw the %s that it receives.",
                       format_sol(arena, deposit));
}

void account_warnings_append(struct warning_list warnings, const struct pubkey *signer,
                             const struct account_change *change)
{
    struct arena *arena = warnings.arena;
    struct account_state before = account_state_decode(arena, &change->before),
                         after = account_state_decode(arena, &change->after);
    const struct pubkey *address = &change->before.address;
    bool is_owned = is_same_key(after.holder, signer), is_new = before.type != after.type;
    bool is_token_balance_changed =
        totals_get_tokens_before(change) != totals_get_tokens_after(change);
    if (change->mint && !change->token.is_canonical &&
        (is_owned ? is_new || is_token_balance_changed
                  : is_token_balance_changed && is_same_key(before.holder, signer)))
        warn_of_token(warnings, signer, change);

    if (before.type == ACCOUNT_PROGRAM_DATA && is_new && is_same_key(before.holder, signer))
        warning_append(warnings, "upgrade", address, "Your program is deleted",
                       "It can never be deployed at this address again, so whatever its accounts "
                       "hold is lost.");

    if (change->after.lamports < change->before.lamports ||
        warning_exists(warnings, "authority", address))
        return;
    uint64_t deposit = change->after.lamports - change->before.lamports;
    bool is_unused_token_account = after.type == ACCOUNT_TOKEN && is_new && !after.tokens.amount;
    if (is_owned) {
        if (deposit)
            warn_of_own_deposit(warnings, signer, &after, deposit);
    } else if (deposit && (after.native || is_unused_token_account)) {
        warning_append(warnings, "funding", address,
                       arena_format(arena, "You fund someone else's %s", after.type_name),
                       "Only %s can withdraw the %s that it receives.",
                       pubkey_to_string(arena, after.holder), format_sol(arena, deposit));
    } else if (after.type == ACCOUNT_OTHER && !change->before.data.len &&
               (change->after.data.len ||
                !pubkey_equal(&change->before.owner, &change->after.owner))) {
        warn_of_new_account(warnings, signer, &change->after);
    }
}

/* A token account is small, and the summary lists its owner as a recipient. */
void account_warnings_check_rent(struct warning_list warnings, const struct pubkey *signer,
                                 const struct account_change *changes, size_t change_count)
{
    const struct pubkey *largest_account = nullptr;
    uint64_t total = 0, max_deposit = 0;
    for (const struct account_change *change = changes; change < changes + change_count; change++) {
        if (change->after.data.len <= change->before.data.len ||
            change->after.lamports <= change->before.lamports)
            continue;
        struct account_state after = account_state_decode(warnings.arena, &change->after);
        if (after.type == ACCOUNT_TOKEN || is_same_key(after.holder, signer))
            continue;
        uint64_t deposit = change->after.lamports - change->before.lamports,
                 rent = account_state_compute_rent(nullptr, change->after.data.len) -
                        account_state_compute_rent(nullptr, change->before.data.len);
        total += deposit < rent ? deposit : rent;
        if (deposit > max_deposit) {
            max_deposit = deposit;
            largest_account = &change->before.address;
        }
    }
    if (total > MAX_ORDINARY_RENT_LAMPORTS)
        warning_append(warnings, "funding", largest_account, "The rent is unusually high",
                       "Up to %s of rent goes into accounts that you do not control. Whoever "
                       "can close them can take it.",
                       format_sol(warnings.arena, total));
}

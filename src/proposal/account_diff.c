#include "proposal/account_diff.h"
#include "base/os/clock.h"
#include "proposal/account_state.h"
#include "proposal/amount_text.h"
#include "solana/address.h"
#include "solana/amount.h"
#include "solana/programs.h"

/* Clients request an unlimited allowance as 2^53 - 1, 2^63 - 1 or 2^64 - 1. */
constexpr uint64_t MIN_UNLIMITED_ALLOWANCE = (UINT64_C(1) << 53) - 1;
constexpr uint64_t MAX_DISPLAYED_UNIX_TIME = 253402300799; /* the end of the year 9999 */

struct diff_context {
    cJSON *list;
    struct warning_list warnings;
    struct arena *arena;
    const struct pubkey *signer, *address;
    const struct pubkey *mint; /* of a token account */
    const struct account_change *change;
    const struct account_state *before, *after;
    const char *subject;
    bool owned_by_signer, is_inexact;
    bool is_new; /* the transaction initializes it, so at the signer's expense */
    int64_t unix_time;
};

static cJSON *append_change(const struct diff_context *diff, const char *kind, const char *text,
                            bool alarm)
{
    struct arena *arena = diff->arena;
    cJSON *change = json_push(diff->list, json_new_object(arena));
    json_add_string(arena, change, "kind", kind);
    json_add(change, "account", pubkey_to_json(arena, diff->address));
    if (diff->mint)
        json_add(change, "mint", pubkey_to_json(arena, diff->mint));
    json_add_string(arena, change, "subject", diff->subject);
    if (diff->is_inexact) {
        text = arena_format(arena, "%s (compares two slots, so it may include other transactions)",
                            text);
        json_add_boolean(arena, change, "inexact", true);
    }
    json_add_string(arena, change, "text", text);
    json_add_boolean(arena, change, "yours", diff->owned_by_signer);
    json_add_boolean(arena, change, "alarm", alarm);
    return change;
}

/* Returns a copy of `diff` for a balance, which is exact if `is_from_run`. */
static struct diff_context get_balance_context(const struct diff_context *diff, bool is_from_run)
{
    struct diff_context balance_diff = *diff;
    balance_diff.is_inexact &= !is_from_run;
    return balance_diff;
}

static void add_amounts(const struct diff_context *diff, cJSON *change, uint64_t before,
                        uint64_t after)
{
    json_add_string(diff->arena, change, "before", arena_format(diff->arena, "%ju", before));
    json_add_string(diff->arena, change, "after", arena_format(diff->arena, "%ju", after));
}

static void add_keys(const struct diff_context *diff, cJSON *change, const struct pubkey *before,
                     const struct pubkey *after)
{
    struct arena *arena = diff->arena;
    json_add(change, "before", before ? pubkey_to_json(arena, before) : json_new_null(arena));
    json_add(change, "after", after ? pubkey_to_json(arena, after) : json_new_null(arena));
}

static void add_token_amounts(const struct diff_context *diff, cJSON *change,
                              const struct token_amount *amount, uint64_t before, uint64_t after)
{
    add_amounts(diff, change, before, after);
    json_add_string(diff->arena, change, "uiAmount", amount->ui);
    json_add_string(diff->arena, change, "unscaledAmount", amount->unscaled);
    if (amount->is_interest_bearing)
        json_add_boolean(diff->arena, change, "interestBearing", true);
}

static enum sign get_sign(struct amount_change delta)
{
    return delta.is_decrease ? SIGN_MINUS : SIGN_PLUS;
}

static const char *format_authority(const struct diff_context *diff, const struct pubkey *key)
{
    if (!key)
        return "no one";
    return is_same_key(key, diff->signer) ? "you" : pubkey_to_string(diff->arena, key);
}

static bool is_other_key(const struct diff_context *diff, const struct pubkey *key)
{
    return key && !pubkey_equal(key, diff->signer);
}

/* A new token account at its owner's associated address is how a payment reaches a recipient. */
static bool is_new_associated_account(const struct diff_context *diff)
{
    const struct token_account *tokens = &diff->after->tokens;
    struct pubkey address;
    address_derive_token_account(&address, tokens->owner, tokens->mint,
                                 &diff->after->account->owner);
    return pubkey_equal(&address, diff->address);
}

static void warn_of_authority(const struct diff_context *diff, const struct authority *authority,
                              const struct pubkey *key)
{
    struct arena *arena = diff->arena;
    const char *type_name = diff->after->type_name;
    if (!key)
        warning_append(diff->warnings, "authority", diff->address,
                       arena_format(arena, "You give up an authority over your %s", type_name),
                       "It will have no %s, permanently. No one can then %s.", authority->name,
                       authority->capability);
    else
        warning_append(diff->warnings, "authority", diff->address,
                       arena_format(arena,
                                    diff->is_new ? "Someone else controls a %s that you pay for"
                                                 : "Someone else gets control of your %s",
                                    type_name),
                       "%s becomes its %s, and can %s.", pubkey_to_string(arena, key),
                       authority->name, authority->capability);
}

static void compare_authority(const struct diff_context *diff, const struct authority *authority)
{
    const struct pubkey *before = account_state_find_authority(diff->before, authority->kind),
                        *after = account_state_find_authority(diff->after, authority->kind);
    bool is_token_account = diff->after->type == ACCOUNT_TOKEN;
    if (is_same_key(before, after) ||
        (is_token_account && diff->is_new && after == diff->after->holder &&
         (is_same_key(after, diff->signer) || is_new_associated_account(diff))))
        return;
    bool was_signer = is_same_key(before, diff->signer);
    /* Removing a token account's delegate or close authority returns that right to its owner. */
    bool alarm =
        after ? is_other_key(diff, after) && (was_signer || diff->owned_by_signer || diff->is_new)
              : was_signer && !is_token_account;
    const char *text = arena_format(diff->arena, "Its %s changes from %s to %s", authority->name,
                                    format_authority(diff, before), format_authority(diff, after));
    add_keys(diff, append_change(diff, authority->kind, text, alarm), before, after);
    /* compare_allowances warns of a delegate, with its amount. */
    if (alarm && !(is_token_account && after == diff->after->tokens.delegate))
        warn_of_authority(diff, authority, after);
}

static void compare_authorities(const struct diff_context *diff)
{
    for (size_t i = 0; i < diff->after->authority_count; i++)
        compare_authority(diff, &diff->after->authorities[i]);
    for (size_t i = 0; i < diff->before->authority_count; i++)
        if (!account_state_find_authority(diff->after, diff->before->authorities[i].kind))
            compare_authority(diff, &diff->before->authorities[i]);
}

static void append_token_change(const struct diff_context *diff, uint64_t before, uint64_t after)
{
    if (before == after)
        return;
    struct diff_context balance_diff = get_balance_context(diff, diff->change->has_tokens_before);
    struct amount_change delta = amount_compute_change(before, after);
    struct token_amount amount =
        format_tokens(diff->arena, diff->change, get_sign(delta), delta.units, diff->unix_time);
    add_token_amounts(diff, append_change(&balance_diff, "token", amount.text, false), &amount,
                      before, after);
}

static void compare_token_balances(struct diff_context *diff)
{
    static const struct account_change unknown_token;
    const struct token_account *before = &diff->before->tokens, *after = &diff->after->tokens;
    uint64_t previous_amount =
        diff->change->has_tokens_before ? diff->change->tokens_before : before->amount;
    if (before->mint && after->mint && !is_same_key(before->mint, after->mint)) {
        /* The account was closed, and recreated for another mint. */
        append_token_change(diff, previous_amount, 0);
        diff->mint = after->mint;
        diff->change = &unknown_token;
        previous_amount = 0;
    }
    append_token_change(diff, previous_amount, after->amount);
}

static bool is_unlimited(const struct diff_context *diff, uint64_t allowance)
{
    const struct account *account = diff->change->mint;
    struct mint mint;
    return allowance == UINT64_MAX ||
           (allowance >= MIN_UNLIMITED_ALLOWANCE && account &&
            token_decode_mint(&mint, &account->owner, account->data) && allowance > mint.supply);
}

static void compare_allowances(const struct diff_context *diff)
{
    const struct token_account *before = &diff->before->tokens, *after = &diff->after->tokens;
    bool is_same_delegate = is_same_key(before->delegate, after->delegate);
    if (!after->delegate ||
        (is_same_delegate && before->delegated_amount == after->delegated_amount))
        return;
    bool alarm = (diff->owned_by_signer || diff->is_new) && is_other_key(diff, after->delegate) &&
                 (!is_same_delegate || after->delegated_amount > before->delegated_amount);
    bool has_no_limit = is_unlimited(diff, after->delegated_amount);
    struct token_amount amount = has_no_limit
                                     ? (struct token_amount){.text = "an unlimited amount"}
                                     : format_tokens(diff->arena, diff->change, SIGN_NONE,
                                                     after->delegated_amount, diff->unix_time);
    const char *delegate = format_authority(diff, after->delegate);
    const char *text = arena_format(diff->arena, "Its delegate, %s, may spend %s without asking",
                                    delegate, amount.text);
    add_token_amounts(diff, append_change(diff, "allowance", text, alarm), &amount,
                      before->delegated_amount, after->delegated_amount);
    if (alarm)
        warning_append(diff->warnings, "delegate", diff->address,
                       has_no_limit ? "Someone else gets unlimited access to your tokens"
                                    : "Someone else can spend your tokens",
                       "%s can take %s from this account at any time, until you revoke it.",
                       delegate, amount.text);
}

static void compare_frozen_states(const struct diff_context *diff)
{
    bool is_frozen = diff->after->tokens.is_frozen, alarm = diff->owned_by_signer && is_frozen;
    if (diff->before->tokens.is_frozen == is_frozen)
        return;
    append_change(diff, "frozen", is_frozen ? "It is frozen" : "It is thawed", alarm);
    if (alarm)
        warning_append(diff->warnings, "frozen", diff->address, "Your token account is frozen",
                       "You cannot move its tokens until the freeze authority thaws it.");
}

static void compare_supplies(const struct diff_context *diff)
{
    uint64_t before = diff->before->mint.supply, after = diff->after->mint.supply;
    if (before == after)
        return;
    struct amount_change delta = amount_compute_change(before, after);
    struct token_amount amount =
        format_tokens(diff->arena, diff->change, get_sign(delta), delta.units, diff->unix_time);
    const char *text = arena_format(diff->arena, "%s in supply", amount.text);
    add_token_amounts(diff, append_change(diff, "supply", text, false), &amount, before, after);
}

static const char *format_lockup_end(struct arena *arena, uint64_t epoch, uint64_t unix_time)
{
    const char *date =
        unix_time > MAX_DISPLAYED_UNIX_TIME
            ? "after the year 9999"
            : arena_format(arena, "%.10s", clock_to_string(arena, (int64_t)unix_time * 1000));
    if (!epoch)
        return date;
    return arena_format(arena, "epoch %ju%s%s", epoch, unix_time ? " and " : "",
                        unix_time ? date : "");
}

static void compare_lockups(const struct diff_context *diff)
{
    const cJSON *before = json_get(diff->before->native, "lockup"),
                *after = json_get(diff->after->native, "lockup");
    uint64_t epoch = account_state_get_number(after, "epoch"),
             unix_time = account_state_get_number(after, "unixTimestamp");
    struct pubkey custodian;
    if ((!epoch && !unix_time) || !pubkey_from_json(&custodian, json_get(after, "custodian")))
        return;
    bool is_extended = epoch > account_state_get_number(before, "epoch") ||
                       unix_time > account_state_get_number(before, "unixTimestamp");
    bool has_new_custodian =
        is_other_key(diff, &custodian) &&
        !json_member_equals(before, "custodian", json_get_string(after, "custodian"));
    if (!is_extended && !has_new_custodian)
        return;
    bool alarm =
        diff->owned_by_signer || diff->is_new ||
        json_member_equals(before, "custodian", pubkey_to_string(diff->arena, diff->signer));
    const char *end = format_lockup_end(diff->arena, epoch, unix_time);
    const char *name =
        format_authority(diff, pubkey_equal(&custodian, &system_program) ? nullptr : &custodian);
    append_change(
        diff, "lockup",
        arena_format(diff->arena, "It is locked until %s; its custodian is %s", end, name), alarm);
    if (alarm)
        warning_append(diff->warnings, "lockup", diff->address, "Your stake is locked",
                       "You cannot withdraw its %s until %s, unless its custodian (%s) agrees.",
                       format_sol(diff->arena, diff->after->account->lamports), end, name);
}

static void compare_delegations(const struct diff_context *diff)
{
    const cJSON *before = json_get(diff->before->native, "delegation"),
                *after = json_get(diff->after->native, "delegation");
    const char *voter = json_get_string(after, "voter");
    uint64_t end_epoch = account_state_get_number(after, "deactivationEpoch");
    if (!voter || (json_member_equals(before, "voter", voter) &&
                   end_epoch == account_state_get_number(before, "deactivationEpoch")))
        return;
    append_change(diff, "delegation",
                  end_epoch == UINT64_MAX
                      ? arena_format(diff->arena, "It is delegated to the validator %s", voter)
                      : "It is deactivated, and stops earning rewards",
                  false);
}

static void compare_accounts(const struct diff_context *diff)
{
    const struct account *before = diff->before->account, *after = diff->after->account;
    struct arena *arena = diff->arena;
    bool is_wallet = pubkey_equal(diff->address, diff->signer);
    if (before->lamports != after->lamports) {
        struct amount_change delta = amount_compute_change(before->lamports, after->lamports);
        const char *text = format_signed_sol(arena, get_sign(delta), delta.units);
        struct diff_context balance_diff =
            get_balance_context(diff, diff->change->has_lamports_before);
        add_amounts(diff, append_change(&balance_diff, "sol", text, false), before->lamports,
                    after->lamports);
    }
    if (is_wallet && !after->lamports)
        warning_append(diff->warnings, "emptied", diff->address, "Your wallet is emptied",
                       "It will have no SOL, not even for a fee.");
    if (!before->exists && after->exists) {
        append_change(diff, "created",
                      pubkey_equal(&after->owner, &system_program) && !after->data.len
                          ? "It has held nothing until now"
                          : arena_format(arena, "It is created, under %s",
                                         program_format_name(arena, &after->owner)),
                      false);
    } else if (before->exists && !after->exists) {
        append_change(diff, "closed", "It is emptied and closed", is_wallet);
    } else if (!pubkey_equal(&before->owner, &after->owner)) {
        const char *program = program_format_name(arena, &after->owner);
        bool alarm = is_same_key(diff->before->holder, diff->signer);
        const char *text = arena_format(arena, "Its owner changes from %s to %s",
                                        program_format_name(arena, &before->owner), program);
        add_keys(diff, append_change(diff, "owner", text, alarm), &before->owner, &after->owner);
        if (alarm)
            warning_append(diff->warnings, "authority", diff->address,
                           is_wallet ? "You lose control of your wallet"
                                     : "You lose control of your account",
                           "It is assigned to %s, which can then take all of its SOL.", program);
    }
}

/* Returns the part of the data that no other comparison covers. */
static struct span get_undecoded_data(const struct account_state *state)
{
    if (state->type == ACCOUNT_TOKEN)
        return state->tokens.extensions;
    return state->type == ACCOUNT_MINT ? state->mint.extensions : state->account->data;
}

static size_t count_key_occurrences(struct span data, const struct pubkey *key)
{
    size_t count = 0;
    for (const char *match; data.len && (match = memmem(data.data, data.len, key, PUBKEY_BYTES));
         count++)
        data = span_skip(data, (size_t)(match - data.data) + PUBKEY_BYTES);
    return count;
}

/* An account of any layout stores its authority as an address. So in an unknown layout, fewer
 * occurrences of the signer raise an alarm. */
static void compare_data(const struct diff_context *diff)
{
    struct span before = get_undecoded_data(diff->before), after = get_undecoded_data(diff->after);
    if (span_equal(before, after) || warning_exists(diff->warnings, "authority", diff->address))
        return;
    if (count_key_occurrences(after, diff->signer) < count_key_occurrences(before, diff->signer)) {
        append_change(diff, "data",
                      "Your address is taken out of its data, so you may lose a right over it",
                      true);
        warning_append(diff->warnings, "authority", diff->address,
                       "You may lose control of an account",
                       "Your address is removed from its data, as when an authority is replaced.");
    } else if (pubkey_equal(diff->address, diff->signer)) {
        append_change(diff, "data", "Its data changes", true);
        warning_append(diff->warnings, "authority", diff->address, "Your wallet becomes unusable",
                       "It is given data, and can then neither pay fees nor transfer SOL.");
    } else {
        append_change(diff, "data", "Its data changes", false);
    }
}

static const char *format_subject(const struct diff_context *diff,
                                  const struct account_state *state)
{
    if (pubkey_equal(diff->address, diff->signer))
        return "Your wallet";
    if (is_same_key(state->holder, diff->signer))
        return arena_format(diff->arena, "Your %s", state->type_name);
    if (state->type == ACCOUNT_TOKEN)
        return arena_format(diff->arena, "Token account of %s",
                            format_authority(diff, state->holder));
    if (state->type == ACCOUNT_MINT)
        return "Token mint";
    if (pubkey_equal(&state->account->owner, &system_program) && !state->account->data.len)
        return "Another wallet";
    return arena_format(diff->arena, "Account of %s",
                        program_format_name(diff->arena, &state->account->owner));
}

void account_diff_append(cJSON *list, struct warning_list warnings, const struct pubkey *signer,
                         const struct account_change *change, int64_t unix_time)
{
    struct account_state before = account_state_decode(warnings.arena, &change->before),
                         after = account_state_decode(warnings.arena, &change->after);
    struct diff_context diff = {.list = list,
                                .warnings = warnings,
                                .arena = warnings.arena,
                                .signer = signer,
                                .address = &change->before.address,
                                .mint = account_change_get_mint(change),
                                .change = change,
                                .before = &before,
                                .after = &after,
                                .owned_by_signer = is_same_key(before.holder, signer) ||
                                                   is_same_key(after.holder, signer),
                                .is_inexact = change->is_inexact,
                                .is_new = before.type != after.type,
                                .unix_time = unix_time};
    diff.subject = format_subject(&diff, change->before.exists ? &before : &after);
    compare_token_balances(&diff);
    compare_accounts(&diff);
    if (after.type == ACCOUNT_MINT)
        compare_supplies(&diff);
    if (after.type != ACCOUNT_OTHER)
        compare_authorities(&diff);
    if (after.type == ACCOUNT_TOKEN) {
        compare_allowances(&diff);
        compare_frozen_states(&diff);
    }
    compare_lockups(&diff);
    compare_delegations(&diff);
    if (change->before.exists && change->after.exists)
        compare_data(&diff);
}

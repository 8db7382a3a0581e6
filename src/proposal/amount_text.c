#include "proposal/amount_text.h"
#include "idl/sanitize.h"
#include "solana/token_extension.h"
#include "solana/ui_amount.h"

static const char *const sign_symbols[] = {"", "+", "−"};

const char *format_signed_sol(struct arena *arena, enum sign sign, uint64_t lamports)
{
    char text[AMOUNT_STRING_SIZE];
    return arena_format(arena, "%s%s SOL", sign_symbols[sign],
                        amount_format(text, lamports, SOL_DECIMALS));
}

const char *format_sol(struct arena *arena, uint64_t lamports)
{
    return format_signed_sol(arena, SIGN_NONE, lamports);
}

static bool is_interest_bearing(const struct mint *mint)
{
    return extension_find(mint->extensions, EXTENSION_INTEREST).data;
}

static bool is_scaled(const struct mint *mint)
{
    return is_interest_bearing(mint) ||
           extension_find(mint->extensions, EXTENSION_SCALED_AMOUNT).data;
}

static bool decode_mint(struct mint *out, const struct account_change *change)
{
    const struct account *account = change->mint ? change->mint : &change->after;
    return token_decode_mint(out, &account->owner, account->data);
}

bool has_scaled_mint(const struct account_change *change)
{
    struct mint mint;
    return decode_mint(&mint, change) && is_scaled(&mint);
}

static const char *format_unit(struct arena *arena, const struct token_identity *token)
{
    if (token->is_canonical)
        return strcmp(token->symbol, "SOL") == 0 ? "wrapped SOL" : token->symbol;
    return token->symbol
               ? arena_format(arena, "%s (unverified)", sanitize_identifier(arena, token->symbol))
               : "tokens";
}

struct token_amount format_tokens(struct arena *arena, const struct account_change *change,
                                  enum sign sign, uint64_t units, int64_t unix_time)
{
    const char *prefix = sign_symbols[sign], *unit = format_unit(arena, &change->token);
    char unscaled[AMOUNT_STRING_SIZE], ui[UI_AMOUNT_STRING_SIZE];
    struct mint mint;
    if (!decode_mint(&mint, change))
        return (struct token_amount){.text =
                                         arena_format(arena, "%s%ju base units", prefix, units)};
    amount_format(unscaled, units, mint.decimals);
    if (!is_scaled(&mint))
        return (struct token_amount){.text =
                                         arena_format(arena, "%s%s %s", prefix, unscaled, unit)};

    const char *minus = sign == SIGN_MINUS ? "-" : "";
    struct token_amount amount = {.unscaled = arena_format(arena, "%s%s", minus, unscaled),
                                  .is_interest_bearing = is_interest_bearing(&mint)};
    if (ui_amount_format(ui, &mint, units, unix_time)) {
        amount.ui = arena_format(arena, "%s%s", minus, ui);
        amount.text = arena_format(arena, "%s%s %s (%s unscaled)", prefix, ui, unit, unscaled);
    } else {
        amount.text = arena_format(arena, "%s%s unscaled %s (the mint's multiplier is invalid)",
                                   prefix, unscaled, unit);
    }
    return amount;
}

#include "proposal/account_state.h"
#include "base/string.h"
#include "idl/native.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"
#include "solana/token_extension.h"

enum { MAX_RENT_LAMPORTS_PER_BYTE = 6960, ACCOUNT_OVERHEAD_BYTES = 128 };

/* Each is a key at `offset` in the value of the mint extension `type`. */
static const struct extension_authority {
    unsigned type;
    size_t offset;
    const char *kind, *name, *capability;
} extension_authorities[] = {
    {1, 0, "transferFeeAuthority", "transfer fee authority", "take up to 100% of each transfer"},
    {1, 32, "withdrawWithheldAuthority", "fee withdrawal authority", "collect its transfer fees"},
    {3, 0, "closeAuthority", "close authority", "close it and take its rent"},
    {4, 0, "confidentialAuthority", "confidential transfer authority", "appoint an auditor"},
    {10, 0, "rateAuthority", "interest rate authority", "change its displayed balances"},
    {12, 0, "delegate", "permanent delegate", "take or burn any holder's tokens"},
    {14, 0, "transferHookAuthority", "transfer hook authority", "block every transfer"},
    {14, 32, "transferHook", "transfer hook program", "block every transfer"},
    {16, 0, "confidentialFeeAuthority", "confidential fee authority", "configure its fees"},
    {18, 0, "metadataPointerAuthority", "metadata pointer authority", "replace its metadata"},
    {19, 0, "updateAuthority", "metadata authority", "change its name and symbol"},
    {20, 0, "groupPointerAuthority", "group pointer authority", "replace its group"},
    {21, 0, "groupAuthority", "group authority", "add members to its group"},
    {22, 0, "memberPointerAuthority", "member pointer authority", "replace its membership"},
    {25, 0, "multiplierAuthority", "multiplier authority", "change its displayed balances"},
    {26, 0, "pauseAuthority", "pause authority", "stop every transfer"},
    {28, 0, "burnAuthority", "burn authority", "block every burn"},
};

/* Accounts that start with the u32 `tag`, and have an optional key at `offset`. */
static const struct tagged_layout {
    const struct pubkey *program;
    uint32_t tag;
    size_t offset;
    enum account_type type;
    const char *type_name, *capability;
} tagged_layouts[] = {
    {&upgradeable_loader_program, 1, 4, ACCOUNT_PROGRAM_BUFFER, "program buffer",
     "rewrite it and take its rent"},
    {&upgradeable_loader_program, 3, 12, ACCOUNT_PROGRAM_DATA, "program",
     "replace its code and take whatever it controls"},
    {&lookup_table_program, 1, 21, ACCOUNT_LOOKUP_TABLE, "lookup table",
     "extend it, or close it and take its rent"},
};

static const struct pubkey *add_authority(struct account_state *state, struct arena *arena,
                                          struct authority authority)
{
    if (authority.key)
        ARENA_PUSH(arena, state->authorities, state->authority_count) = authority;
    return authority.key;
}

static void add_token_authorities(struct account_state *state, struct arena *arena)
{
    const struct token_account *tokens = &state->tokens;
    state->holder =
        add_authority(state, arena,
                      (struct authority){"owner", "owner", "take all of its tokens, now and later",
                                         tokens->owner});
    add_authority(state, arena,
                  (struct authority){"delegate", "delegate", "spend its tokens", tokens->delegate});
    add_authority(state, arena,
                  (struct authority){"closeAuthority", "close authority",
                                     "close it and take its SOL", tokens->close_authority});
}

static void add_mint_authorities(struct account_state *state, struct arena *arena)
{
    add_authority(state, arena,
                  (struct authority){"mintAuthority", "mint authority",
                                     "create any amount of this token", state->mint.authority});
    add_authority(state, arena,
                  (struct authority){"freezeAuthority", "freeze authority",
                                     "freeze any holder's tokens", state->mint.freeze_authority});
    for (size_t i = 0; i < COUNT(extension_authorities); i++) {
        const struct extension_authority *entry = &extension_authorities[i];
        struct byte_reader reader = {
            .remaining = extension_find(state->mint.extensions, (enum extension_type)entry->type)};
        if (reader.remaining.len < entry->offset + PUBKEY_BYTES)
            continue;
        byte_reader_read(&reader, entry->offset);
        const struct pubkey *key = byte_reader_read_pubkey(&reader);
        if (!pubkey_equal(key, &(struct pubkey){}))
            add_authority(state, arena,
                          (struct authority){entry->kind, entry->name, entry->capability, key});
    }
}

static const struct pubkey *add_native_authority(struct account_state *state, struct arena *arena,
                                                 const char *kind, const char *name,
                                                 const char *capability)
{
    struct pubkey *key = ARENA_NEW(arena, struct pubkey, 1);
    return pubkey_from_json(key, json_get(state->native, kind))
               ? add_authority(state, arena, (struct authority){kind, name, capability, key})
               : state->holder;
}

static void decode_native(struct account_state *state, struct arena *arena, const cJSON *native)
{
    bool is_stake = json_member_equals(native, "type", "stake");
    state->native = native;
    state->type = is_stake ? ACCOUNT_STAKE : ACCOUNT_NONCE;
    state->type_name = is_stake ? "stake account" : "nonce account";
    add_native_authority(state, arena, "staker", "stake authority",
                         "deactivate it, or delegate it to any validator");
    state->holder = add_native_authority(state, arena, is_stake ? "withdrawer" : "authority",
                                         "withdraw authority", "withdraw all of its SOL");
}

static void decode_tagged(struct account_state *state, struct arena *arena)
{
    struct span data = state->account->data;
    for (size_t i = 0; i < COUNT(tagged_layouts); i++) {
        const struct tagged_layout *layout = &tagged_layouts[i];
        if (!pubkey_equal(&state->account->owner, layout->program) ||
            data.len <= layout->offset + PUBKEY_BYTES || read_le(data.data, 4) != layout->tag)
            continue;
        state->type = layout->type;
        state->type_name = layout->type_name;
        if (data.data[layout->offset])
            state->holder = add_authority(
                state, arena,
                (struct authority){"authority", "authority", layout->capability,
                                   pubkey_from_bytes(data.data + layout->offset + 1)});
    }
}

struct account_state account_state_decode(struct arena *arena, const struct account *account)
{
    struct account_state state = {
        .account = account, .type_name = "account", .holder = &account->address};
    struct token_account tokens;
    struct mint mint;
    if (!account->data.len)
        return state;
    const cJSON *native = native_decode_account(arena, &account->owner, account->data);
    if (token_decode_account(&tokens, &account->owner, account->data)) {
        state.type = ACCOUNT_TOKEN;
        state.type_name = "token account";
        state.tokens = tokens;
        add_token_authorities(&state, arena);
    } else if (token_decode_mint(&mint, &account->owner, account->data)) {
        state.type = ACCOUNT_MINT;
        state.type_name = "token mint";
        state.mint = mint;
        add_mint_authorities(&state, arena);
    } else if (native && !json_member_equals(native, "state", "uninitialized")) {
        decode_native(&state, arena, native);
    } else {
        decode_tagged(&state, arena);
    }
    return state;
}

const struct pubkey *account_state_find_authority(const struct account_state *state,
                                                  const char *kind)
{
    for (size_t i = 0; i < state->authority_count; i++)
        if (strcmp(state->authorities[i].kind, kind) == 0)
            return state->authorities[i].key;
    return nullptr;
}

uint64_t account_state_get_number(const cJSON *object, const char *name)
{
    uint64_t number;
    return string_to_unsigned(&number, span_from_string(json_get_string(object, name))) ? number
                                                                                        : 0;
}

static uint64_t read_rent_rate(const struct account *rent_sysvar)
{
    uint64_t rate = MAX_RENT_LAMPORTS_PER_BYTE;
    double years;
    if (rent_sysvar && rent_sysvar->data.len >= sizeof rate + sizeof years) {
        memcpy(&years, rent_sysvar->data.data + sizeof rate, sizeof years);
        double product = (double)read_le(rent_sysvar->data.data, sizeof rate) * years;
        rate = product >= 0 && product < MAX_RENT_LAMPORTS_PER_BYTE ? (uint64_t)product : rate;
    }
    return rate;
}

uint64_t account_state_compute_rent(const struct account *rent_sysvar, size_t data_bytes)
{
    return data_bytes ? (data_bytes + ACCOUNT_OVERHEAD_BYTES) * read_rent_rate(rent_sysvar) : 0;
}

uint64_t account_state_compute_wallet_minimum(const struct account *rent_sysvar)
{
    return ACCOUNT_OVERHEAD_BYTES * read_rent_rate(rent_sysvar);
}

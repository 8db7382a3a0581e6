#include "proposal/receipt.h"
#include "base/string.h"
#include "proposal/account_state.h"
#include "proposal/summary.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"
#include "solana/rpc/token_metadata.h"

/* The offsets of a token account's fields after its mint, owner and amount. */
enum { TOKEN_STATE_OFFSET = 108, TOKEN_NATIVE_OFFSET = 109, TOKEN_ACCOUNT_BYTES = 165 };

#define NATIVE_MINTS                                                                               \
    "So11111111111111111111111111111111111111112,9pan9bMn5HatX4EJdBwg9VgCa7Uz5HL8N1m5D3NdXejP"

struct landed_changes {
    struct account_change *items;
    size_t count;
    uint64_t fee;
    int64_t unix_time;
    const struct account *rent_sysvar;
};

/* Sets `account` to the token account that `balances` reports at `index`, if it reports one. */
static bool read_token_balance(struct account *account, struct arena *arena, const cJSON *balances,
                               size_t index)
{
    JSON_FOR_EACH (balance, balances) {
        if (proposal_get_number(balance, "accountIndex") != index)
            continue;
        struct pubkey mint, owner;
        if (!pubkey_from_json(&mint, json_get(balance, "mint")) ||
            !pubkey_from_json(&owner, json_get(balance, "owner")))
            return false;
        struct buffer fields = {.arena = arena};
        buffer_append(&fields, pubkey_to_span(&mint));
        buffer_append(&fields, pubkey_to_span(&owner));
        buffer_append_le(&fields,
                         account_state_get_number(json_get(balance, "uiTokenAmount"), "amount"), 8);
        char *data = arena_alloc(arena, TOKEN_ACCOUNT_BYTES);
        memcpy(data, buffer_to_span(&fields).data, fields.len);
        data[TOKEN_STATE_OFFSET] = 1;
        data[TOKEN_NATIVE_OFFSET] =
            (char)string_list_contains(NATIVE_MINTS, json_get_string(balance, "mint"));
        account->owner = token_program;
        account->data = (struct span){data, TOKEN_ACCOUNT_BYTES};
    }
    return true;
}

static bool read_account(struct account *out, struct arena *arena, const cJSON *address,
                         const cJSON *balances, const cJSON *token_balances, size_t index)
{
    *out = (struct account){};
    if (!pubkey_from_json(&out->address, address) ||
        !json_to_unsigned(&out->lamports, cJSON_GetArrayItem(balances, (int)index)))
        return false;
    out->exists = out->lamports;
    return read_token_balance(out, arena, token_balances, index);
}

/* Appends the accounts whose balances `landed` changed. */
static bool read_transaction(struct landed_changes *changes, struct arena *arena,
                             const cJSON *landed)
{
    const cJSON *meta = json_get(landed, "meta"), *loaded = json_get(meta, "loadedAddresses");
    const cJSON *message = json_get(json_get(landed, "transaction"), "message");
    const cJSON *key_lists[] = {json_get(message, "accountKeys"), json_get(loaded, "writable")};
    size_t index = 0;
    for (size_t i = 0; i < COUNT(key_lists); i++)
        JSON_FOR_EACH (address, key_lists[i]) {
            struct account_change change = {.key_index = index++};
            if (!read_account(&change.before, arena, address, json_get(meta, "preBalances"),
                              json_get(meta, "preTokenBalances"), change.key_index) ||
                !read_account(&change.after, arena, address, json_get(meta, "postBalances"),
                              json_get(meta, "postTokenBalances"), change.key_index))
                return false;
            if (change.before.lamports != change.after.lamports ||
                !span_equal(change.before.data, change.after.data))
                ARENA_PUSH(arena, changes->items, changes->count) = change;
        }
    changes->fee += proposal_get_number(meta, "fee");
    changes->unix_time = (int64_t)proposal_get_number(landed, "blockTime");
    return index;
}

/* Gives `account` the layout that it has now, which a landed transaction does not report. */
static void apply_layout(struct account *account, struct arena *arena,
                         const struct account *current)
{
    if (!account->exists)
        return;
    if (!account->data.len) {
        account->owner = current->owner;
        account->data = current->data;
    } else if (current->data.len > account->data.len &&
               pubkey_equal(&current->owner, &token_2022_program)) {
        /* The extensions count towards its rent. */
        char *data = arena_copy(arena, current->data);
        memcpy(data, account->data.data, account->data.len);
        account->owner = current->owner;
        account->data = (struct span){data, current->data.len};
    }
}

/* Fetches each account, its mint and that mint's metadata in one round trip. */
static bool fetch_layouts(struct landed_changes *changes, struct call *call)
{
    struct arena *arena = call->arena;
    struct pubkey *addresses = nullptr;
    size_t address_count = 0, *mint_indexes = ARENA_NEW(arena, size_t, changes->count);
    for (size_t i = 0; i < changes->count; i++)
        ARENA_PUSH(arena, addresses, address_count) = changes->items[i].before.address;
    for (size_t i = 0; i < changes->count; i++) {
        const struct pubkey *mint = account_change_get_mint(&changes->items[i]);
        size_t index = changes->count;
        while (mint && index < address_count && !pubkey_equal(&addresses[index], mint))
            index += 2;
        if (mint && index == address_count) {
            ARENA_PUSH(arena, addresses, address_count) = *mint;
            token_identity_derive_metaplex_address(&ARENA_PUSH(arena, addresses, address_count),
                                                   mint);
        }
        mint_indexes[i] = mint ? index : 0;
    }
    struct pubkey *rent = &ARENA_PUSH(arena, addresses, address_count);
    struct account *accounts = ARENA_NEW(arena, struct account, address_count);
    if (!pubkey_parse_argument(rent, call, "sysvar", SPAN(RENT_SYSVAR)) ||
        !accounts_fetch(accounts, call, addresses, address_count, nullptr))
        return false;
    changes->rent_sysvar = &accounts[address_count - 1];
    for (size_t i = 0; i < changes->count; i++) {
        struct account_change *change = &changes->items[i];
        if (mint_indexes[i]) {
            change->mint = &accounts[mint_indexes[i]];
            if (!token_metadata_read(&change->token, call, change->mint, change->mint + 1))
                return false;
        }
        /* The fee payer is a wallet before the transaction, whatever it is now. */
        if (change->key_index) {
            apply_layout(&change->before, arena, &accounts[i]);
            apply_layout(&change->after, arena, &accounts[i]);
        }
    }
    return true;
}

struct receipt receipt_fetch(struct call *call, const struct proposal *proposal)
{
    struct arena *arena = call->arena;
    cJSON *parts = json_copy(arena, proposal->parts ? proposal->parts : json_new_array(arena));
    if (!proposal->parts)
        json_push(parts, proposal_build_summary(arena, proposal));
    struct rpc_request *requests = nullptr;
    size_t count = 0, confirmed_count = 0;
    JSON_FOR_EACH (part, parts) {
        bool is_confirmed = json_member_equals(part, "status", "confirmed");
        confirmed_count += is_confirmed;
        if (is_confirmed || json_member_equals(part, "status", "failed"))
            ARENA_PUSH(arena, requests, count) = (struct rpc_request){
                .method = "getTransaction",
                .params =
                    arena_format(arena,
                                 "[\"%s\",{\"encoding\":\"json\",\"commitment\":\"confirmed\","
                                 "\"maxSupportedTransactionVersion\":1}]",
                                 json_get_string(part, "signature"))};
    }
    struct landed_changes changes = {};
    size_t successful_count = 0;
    if (!count || !rpc_perform(call, nullptr, requests, count))
        return (struct receipt){};
    for (size_t i = 0; i < count; i++) {
        const cJSON *landed = rpc_parse(call, &requests[i]);
        if (!cJSON_IsNull(landed) && !read_transaction(&changes, arena, landed))
            return (struct receipt){};
        successful_count += cJSON_IsNull(json_get(json_get(landed, "meta"), "err"));
    }
    if (!changes.count || successful_count != confirmed_count || !fetch_layouts(&changes, call))
        return (struct receipt){};
    struct summary_input input = {.signer = &proposal->signer,
                                  .changes = changes.items,
                                  .change_count = changes.count,
                                  .fee = changes.fee,
                                  .unix_time = changes.unix_time,
                                  .rent_sysvar = changes.rent_sysvar};
    return (struct receipt){summary_create(arena, &input), changes.fee};
}

#include "solana/rpc/token_accounts.h"
#include "solana/programs.h"
#include <stdlib.h>

static const char method[] = "getTokenAccountsByOwner";

static struct rpc_request create_request(struct arena *arena, const struct pubkey *owner,
                                         const char *filter, const struct pubkey *value)
{
    const char *params = arena_format(
        arena, "[\"%s\",{\"%s\":\"%s\"},{\"encoding\":\"base64\",\"commitment\":\"%s\"}]",
        pubkey_to_string(arena, owner), filter, pubkey_to_string(arena, value), RPC_COMMITMENT);
    return (struct rpc_request){.method = method, .params = params};
}

/* Parses one entry at a time, because the tree of a long list is many times its text's size. */
static bool read_token_account(struct owned_token_account *out, struct call *call, struct span text)
{
    struct arena scratch = {};
    struct json_error error = {};
    struct account account = {};
    const cJSON *entry = json_parse_lenient(&scratch, text, &error);
    bool ok = pubkey_from_json(&out->address, json_get(entry, "pubkey")) &&
              account_from_json(&account, call->arena, json_get(entry, "account")) &&
              token_decode_account(&out->token, &account.owner, account.data);
    out->program = account.owner;
    arena_free(&scratch);
    return ok ||
           (error.over_budget ? call_fail_busy(call) : rpc_fail_malformed_response(call, method));
}

static int compare_mints(const void *left, const void *right)
{
    const struct owned_token_account *a = left, *b = right;
    int order = memcmp(a->token.mint, b->token.mint, PUBKEY_BYTES);
    return order ? order : memcmp(&a->address, &b->address, PUBKEY_BYTES);
}

bool token_accounts_fetch(struct owned_token_account **out, size_t *count, struct call *call,
                          const struct pubkey *owner, const struct pubkey *mint)
{
    struct rpc_request requests[] = {
        create_request(call->arena, owner, mint ? "mint" : "programId",
                       mint ? mint : &token_program),
        create_request(call->arena, owner, "programId", &token_2022_program),
    };
    size_t request_count = mint ? 1 : COUNT(requests);
    *out = nullptr;
    *count = 0;
    if (!rpc_perform(call, nullptr, requests, request_count))
        return false;
    for (size_t i = 0; i < request_count; i++) {
        struct json_scan list;
        if (!arena_reserve(call->arena, requests[i].result.len))
            return call_fail_busy(call);
        json_enter(&list, json_find_member(requests[i].result, "value"), '[');
        for (struct span entry; json_next(&list, nullptr, &entry);) {
            struct owned_token_account *account = &ARENA_PUSH(call->arena, *out, *count);
            if (!read_token_account(account, call, entry))
                return false;
            if (!pubkey_equal(account->token.owner, owner) ||
                (mint && !pubkey_equal(account->token.mint, mint)))
                return rpc_fail_malformed_response(call, method);
        }
        if (list.error_message)
            return rpc_fail_malformed_response(call, method);
    }
    if (*count)
        qsort(*out, *count, sizeof **out, compare_mints);
    return true;
}

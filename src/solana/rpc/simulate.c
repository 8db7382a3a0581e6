#include "solana/rpc/simulate.h"
#include "base/encoding.h"
#include "base/string.h"
#include "solana/programs.h"
#include "solana/rpc/token_metadata.h"
#include "solana/token.h"

enum { MAX_ATTEMPTS = 3, ASSOCIATED_TOKEN_MINT_INDEX = 3 };

#define CLOCK_SYSVAR "SysvarC1ock11111111111111111111111111111111"

struct address_set {
    struct pubkey *items;
    size_t count;
};

/* The last attempt of one simulation. The account read is a separate request. */
struct attempt {
    const struct account *accounts; /* one for each of the job's addresses */
    uint64_t run_slot;
    bool is_consistent; /* every account was read at `run_slot`, or the simulation failed */
};

struct simulation_job {
    struct call *call;
    struct rpc_simulate_options options;
    struct rpc_simulation *simulations;
    struct attempt *attempts;
    size_t count;
    struct address_set addresses;
    struct address_set mints, metadata;   /* possible mints, and the Metaplex account of each */
    const struct account *first_accounts; /* as the first attempt read them */
    size_t read_count;                    /* of `addresses`, by the attempts */
    struct account *late_accounts;        /* the other addresses */
};

const struct pubkey *account_change_get_mint(const struct account_change *change)
{
    struct token_account token;
    return token_decode_account(&token, &change->before.owner, change->before.data) ||
                   token_decode_account(&token, &change->after.owner, change->after.data)
               ? token.mint
               : nullptr;
}

static size_t find_address(const struct address_set *set, const struct pubkey *address)
{
    size_t index = 0;
    while (index < set->count && !pubkey_equal(&set->items[index], address))
        index++;
    return index;
}

static void add_address(struct address_set *set, struct arena *arena, const struct pubkey *address)
{
    if (find_address(set, address) == set->count)
        ARENA_PUSH(arena, set->items, set->count) = *address;
}

static void add_mint(struct simulation_job *job, const struct pubkey *mint)
{
    struct arena *arena = job->call->arena;
    add_address(&job->addresses, arena, mint);
    if (!job->options.with_display_data || find_address(&job->mints, mint) < job->mints.count)
        return;
    struct pubkey metadata;
    token_identity_derive_metaplex_address(&metadata, mint);
    add_address(&job->mints, arena, mint);
    add_address(&job->metadata, arena, &metadata);
    add_address(&job->addresses, arena, &metadata);
}

/* Adds the accounts that are probably mints, which saves the round trip of fetch_mints. */
static void add_mint_candidates(struct simulation_job *job, const struct transaction *transaction)
{
    struct arena *arena = job->call->arena;
    for (size_t i = 0; i < transaction->instruction_count; i++) {
        struct instruction instruction = transaction_get_instruction(arena, transaction, i);
        size_t index = program_is_token(&instruction.program) ? 1
                       : pubkey_equal(&instruction.program, &associated_token_program)
                           ? ASSOCIATED_TOKEN_MINT_INDEX
                           : SIZE_MAX;
        if (index < instruction.account_count)
            add_mint(job, &instruction.accounts[index].key);
    }
}

/* Adds a change for each writable account, and lists the accounts to read. */
static void list_accounts(struct simulation_job *job, const struct pubkey *clock)
{
    struct arena *arena = job->call->arena;
    bool uses_token_2022 = false;
    for (size_t k = 0; k < job->count; k++) {
        struct rpc_simulation *simulation = &job->simulations[k];
        const struct transaction *transaction = simulation->transaction;
        for (size_t i = 0; i < transaction->key_count; i++) {
            const struct account_meta *meta = &transaction->keys[i];
            uses_token_2022 |= pubkey_equal(&meta->key, &token_2022_program);
            if (!meta->is_writable)
                continue;
            add_address(&job->addresses, arena, &meta->key);
            ARENA_PUSH(arena, simulation->changes, simulation->change_count) =
                (struct account_change){.key_index = i, .before.address = meta->key};
        }
        add_mint_candidates(job, transaction);
    }
    if (uses_token_2022)
        add_address(&job->addresses, arena, clock);
}

static const cJSON *get_item(const cJSON *array, size_t index)
{
    return cJSON_IsArray(array) ? cJSON_GetArrayItem(array, (int)index) : nullptr;
}

/* The runtime deletes an account that has no lamports. */
static struct account normalize_account(struct account account)
{
    return account.lamports ? account : (struct account){.address = account.address};
}

/* Overrides the balances of the account read, which may be from another slot, with those that `run`
 * reports. */
static void prefer_run_balances(struct account_change *change, const cJSON *run)
{
    uint64_t number;
    change->has_lamports_before =
        json_to_unsigned(&number, get_item(json_get(run, "preBalances"), change->key_index));
    if (change->has_lamports_before)
        change->before.lamports = number;
    JSON_FOR_EACH (balance, json_get(run, "preTokenBalances")) {
        const char *amount = json_get_string(json_get(balance, "uiTokenAmount"), "amount");
        if (json_to_unsigned(&number, json_get(balance, "accountIndex")) &&
            number == change->key_index)
            change->has_tokens_before =
                string_to_unsigned(&change->tokens_before, span_from_string(amount));
    }
}

/* Fetches the mints and the metadata that the attempts have not read. */
static bool fetch_mints(struct simulation_job *job)
{
    struct address_set *set = &job->addresses;
    job->read_count = set->count;
    for (size_t k = 0; k < job->count; k++)
        for (size_t i = 0; i < job->simulations[k].change_count; i++) {
            const struct pubkey *mint = account_change_get_mint(&job->simulations[k].changes[i]);
            if (mint)
                add_mint(job, mint);
        }
    size_t count = set->count - job->read_count;
    job->late_accounts = ARENA_NEW(job->call->arena, struct account, count);
    return accounts_fetch(job->late_accounts, job->call, set->items + job->read_count, count,
                          nullptr);
}

/* Returns `address`, which the job has read, as simulation `index` leaves it if it exists then. */
static const struct account *get_final_account(const struct simulation_job *job, size_t index,
                                               const struct pubkey *address)
{
    const struct rpc_simulation *simulation = &job->simulations[index];
    for (size_t i = 0; i < simulation->change_count; i++) {
        const struct account *after = &simulation->changes[i].after;
        if (after->exists && pubkey_equal(&after->address, address))
            return after;
    }
    size_t offset = find_address(&job->addresses, address);
    return offset < job->read_count ? &job->attempts[index].accounts[offset]
                                    : &job->late_accounts[offset - job->read_count];
}

/* Sets `mint` and `token` in each change of simulation `index`. */
static bool set_tokens(const struct simulation_job *job, size_t index)
{
    const struct account *identified = nullptr;
    struct token_identity identity = {};
    for (size_t i = 0; i < job->simulations[index].change_count; i++) {
        struct account_change *change = &job->simulations[index].changes[i];
        const struct pubkey *address = account_change_get_mint(change);
        change->mint = address ? get_final_account(job, index, address) : nullptr;
        const struct account *mint = change->mint ? change->mint : &change->after;
        size_t offset = find_address(&job->mints, &mint->address);
        if (offset == job->mints.count)
            continue;
        if (mint != identified &&
            !token_metadata_read(&identity, job->call, mint,
                                 get_final_account(job, index, &job->metadata.items[offset])))
            return false;
        identified = mint;
        change->token = identity;
    }
    return true;
}

static bool has_same_state(const struct account *a, const struct account *b)
{
    return a->lamports == b->lamports && pubkey_equal(&a->owner, &b->owner) &&
           span_equal(a->data, b->data);
}

/* Handles reads that were not at the simulation's slot. An account that is identical in a read
 * before that slot and in one after it counts as unchanged; any other is marked as inexact. */
static bool mark_concurrent_writes(struct simulation_job *job)
{
    bool is_consistent = true;
    uint64_t max_slot = 0;
    for (size_t k = 0; k < job->count; k++) {
        is_consistent &= job->attempts[k].is_consistent;
        max_slot = job->attempts[k].run_slot > max_slot ? job->attempts[k].run_slot : max_slot;
    }
    struct account *later = ARENA_NEW(job->call->arena, struct account, job->addresses.count);
    if (!is_consistent && !job->options.is_single_attempt &&
        !accounts_fetch(later, job->call, job->addresses.items, job->addresses.count,
                        &(struct account_options){.min_slot = max_slot}))
        return false;
    for (size_t k = 0; k < job->count; k++) {
        const struct attempt *attempt = &job->attempts[k];
        for (size_t i = 0; !attempt->is_consistent && i < job->simulations[k].change_count; i++) {
            struct account_change *change = &job->simulations[k].changes[i];
            size_t index = find_address(&job->addresses, &change->before.address);
            const struct account *earlier = &job->first_accounts[index];
            change->is_inexact = job->options.is_single_attempt ||
                                 earlier->slot > attempt->run_slot ||
                                 later[index].slot < attempt->run_slot ||
                                 !has_same_state(earlier, &attempt->accounts[index]) ||
                                 !has_same_state(earlier, &later[index]);
        }
    }
    return true;
}

static struct rpc_request create_request(const struct simulation_job *job,
                                         const struct rpc_simulation *simulation)
{
    struct arena *arena = job->call->arena;
    struct buffer params = {.arena = arena};
    buffer_append_format(&params,
                         "[\"%s\",{\"encoding\":\"base64\",\"commitment\":\"" RPC_COMMITMENT
                         "\",\"replaceRecentBlockhash\":true,%s"
                         "\"accounts\":{\"encoding\":\"base64\",\"addresses\":[",
                         base64_encode(arena, simulation->serialized),
                         job->options.with_inner_instructions ? "\"innerInstructions\":true," : "");
    for (size_t i = 0; i < simulation->change_count; i++)
        buffer_append_format(&params, "%s\"%s\"", i ? "," : "",
                             pubkey_to_string(arena, &simulation->changes[i].before.address));
    buffer_append_string(&params, "]}}]");
    return (struct rpc_request){.method = "simulateTransaction",
                                .params = buffer_to_span(&params).data};
}

static bool read_attempt(struct simulation_job *job, size_t index,
                         const struct rpc_request *request, const struct account *accounts)
{
    struct rpc_simulation *simulation = &job->simulations[index];
    struct attempt *attempt = &job->attempts[index];
    const cJSON *response = rpc_parse(job->call, request), *run = json_get(response, "value");
    if (!response)
        return false;
    *attempt = (struct attempt){.accounts = accounts, .is_consistent = true};
    if (!json_to_unsigned(&attempt->run_slot, json_get(json_get(response, "context"), "slot")) ||
        !json_get(run, "err"))
        return rpc_fail_malformed_response(job->call, request->method);
    simulation->result = run;
    simulation->ok = cJSON_IsNull(json_get(run, "err"));
    if (!simulation->ok)
        simulation->change_count = 0;
    for (size_t i = 0; i < simulation->change_count; i++) {
        struct account_change *change = &simulation->changes[i];
        const struct account *before =
            &accounts[find_address(&job->addresses, &change->before.address)];
        const cJSON *node = get_item(json_get(run, "accounts"), i);
        struct account after = {.address = before->address};
        if (!node || !account_from_json(&after, job->call->arena, node))
            return rpc_fail_malformed_response(job->call, request->method);
        *change = (struct account_change){.key_index = change->key_index,
                                          .before = normalize_account(*before),
                                          .after = normalize_account(after)};
        prefer_run_balances(change, run);
        attempt->is_consistent &= before->slot == attempt->run_slot;
    }
    return true;
}

/* Reads the accounts, and runs each simulation that has no consistent attempt yet. */
static bool run_attempts(struct simulation_job *job, struct rpc_request *concurrent_request)
{
    struct arena *arena = job->call->arena;
    struct rpc_request *requests = ARENA_NEW(arena, struct rpc_request, job->count + 1);
    size_t request_count = 0;
    for (size_t k = 0; k < job->count; k++)
        if (!job->attempts[k].is_consistent)
            requests[request_count++] = create_request(job, &job->simulations[k]);
    if (!request_count)
        return true;
    if (concurrent_request)
        requests[request_count++] = *concurrent_request;
    struct account *accounts = ARENA_NEW(arena, struct account, job->addresses.count);
    if (!accounts_fetch(accounts, job->call, job->addresses.items, job->addresses.count,
                        &(struct account_options){.concurrent_requests = requests,
                                                  .concurrent_count = request_count}))
        return false;
    if (concurrent_request)
        *concurrent_request = requests[request_count - 1];
    if (!job->first_accounts)
        job->first_accounts = accounts;
    for (size_t k = 0; k < job->count; k++)
        if (!job->attempts[k].is_consistent && !read_attempt(job, k, requests++, accounts))
            return false;
    return true;
}

bool rpc_simulate_all(struct rpc_simulation *simulations, size_t count, struct call *call,
                      struct rpc_simulate_options options)
{
    struct simulation_job job = {.call = call,
                                 .options = options,
                                 .simulations = simulations,
                                 .attempts = ARENA_NEW(call->arena, struct attempt, count),
                                 .count = count};
    struct pubkey clock, rent;
    if (!pubkey_parse_argument(&clock, call, "sysvar", SPAN(CLOCK_SYSVAR)) ||
        !pubkey_parse_argument(&rent, call, "sysvar", SPAN(RENT_SYSVAR)))
        return false;
    list_accounts(&job, &clock);
    if (options.with_display_data)
        add_address(&job.addresses, call->arena, &rent);
    for (int i = 0; i < (options.is_single_attempt ? 1 : MAX_ATTEMPTS); i++)
        if (!run_attempts(&job, i ? nullptr : options.concurrent_request))
            return false;
    size_t clock_index = find_address(&job.addresses, &clock);
    for (size_t k = 0; k < count && clock_index < job.addresses.count; k++)
        simulations[k].clock = &job.attempts[k].accounts[clock_index];
    if (!mark_concurrent_writes(&job) || !fetch_mints(&job))
        return false;
    for (size_t k = 0; k < count; k++) {
        if (!set_tokens(&job, k))
            return false;
        if (options.with_display_data)
            simulations[k].rent = get_final_account(&job, k, &rent);
    }
    return true;
}

bool rpc_simulate(struct rpc_simulation *out, struct call *call,
                  const struct transaction *transaction, struct span serialized)
{
    *out = (struct rpc_simulation){.transaction = transaction, .serialized = serialized};
    return rpc_simulate_all(out, 1, call,
                            (struct rpc_simulate_options){.with_inner_instructions = true});
}

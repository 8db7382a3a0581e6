#include "web3mcp/discovery.h"
#include "idl/loader.h"
#include "solana/address.h"
#include "solana/byte_reader.h"
#include "solana/programs.h"

/* The upgradeable loader's accounts: a tag, then the ProgramData's address or its slot. */
enum { TAG_BYTES = 4, TAG_PROGRAM = 2, PROGRAM_BYTES = 36, DEPLOYMENT_BYTES = 12 };
/* For the cache's bound: a compiled config, and a copy of its account. */
enum { CACHE_BYTES_PER_ACCOUNT_BYTE = 12 };

enum { PROGRAM, DEPLOYMENT, CONFIG, BATCHED_READ, ACCOUNT_COUNT };

struct cached_config {
    const struct config *config;
    struct span data;
};

static void set_cache_entry(struct discovery *discovery, struct cache_entry *entry)
{
    cache_release(discovery->cache_entry);
    discovery->cache_entry = entry;
    discovery->config = entry ? ((const struct cached_config *)entry->value)->config : nullptr;
    discovery->fingerprint = entry ? entry->fingerprint : nullptr;
}

static struct span get_cached_data(const struct discovery *discovery)
{
    return ((const struct cached_config *)discovery->cache_entry->value)->data;
}

bool discovery_begin(struct discovery *out, struct call *call, struct span program_id)
{
    *out = (struct discovery){};
    if (!pubkey_parse_argument(&out->program, call, "programId", program_id) ||
        !rpc_get_cluster(&out->cluster, call))
        return false;
    out->program_id = pubkey_to_string(call->arena, &out->program);
    out->key =
        arena_format(call->arena, "web3mcp %s %s", out->cluster.genesis_hash, out->program_id);
    set_cache_entry(out, cache_find(out->key));
    return true;
}

void discovery_end(struct discovery *discovery)
{
    set_cache_entry(discovery, nullptr);
}

/* The loader derives the ProgramData's address, so we need not wait to read it in the program. */
static bool derive_addresses(struct pubkey *out, struct call *call, const struct pubkey *program)
{
    const struct span config_seeds[] = {SPAN("web3mcp"), SPAN("config")};
    const struct span program_seed = pubkey_to_span(program);
    out[PROGRAM] = *program;
    return (address_find_pda(&out[DEPLOYMENT], nullptr, &upgradeable_loader_program, &program_seed,
                             1) &&
            address_find_pda(&out[CONFIG], nullptr, program, config_seeds, COUNT(config_seeds))) ||
           call_fail(call, ERROR_INVALID, "programId %s has no config address",
                     pubkey_to_string(call->arena, program));
}

/* Returns the ProgramData address of `program`, or nullptr if another loader owns it. */
static const struct pubkey *get_program_data_address(const struct account *program)
{
    return pubkey_equal(&program->owner, &upgradeable_loader_program) &&
                   program->data.len >= PROGRAM_BYTES &&
                   read_le(program->data.data, TAG_BYTES) == TAG_PROGRAM
               ? pubkey_from_bytes(program->data.data + TAG_BYTES)
               : nullptr;
}

/* A test validator may put a program's data elsewhere than the loader would. */
static bool fetch_program_data(struct account *accounts, struct call *call)
{
    const struct pubkey *address = get_program_data_address(&accounts[PROGRAM]);
    return !address || pubkey_equal(address, &accounts[DEPLOYMENT].address) ||
           accounts_fetch(&accounts[DEPLOYMENT], call, address, 1,
                          &(struct account_options){.sliced = true, .length = DEPLOYMENT_BYTES});
}

static struct span get_data_prefix(const struct account *account, size_t length)
{
    return (struct span){account->data.data,
                         account->data.len < length ? account->data.len : length};
}

static void compute_fingerprint(char out[FINGERPRINT_STRING_SIZE],
                                const struct discovery *discovery, const struct account *accounts)
{
    const struct account *program = &accounts[PROGRAM];
    const struct span parts[] = {
        span_from_string(discovery->key),
        program->executable ? pubkey_to_span(&program->owner) : SPAN(""),
        get_data_prefix(program, CONFIG_HEADER_BYTES),
        get_data_prefix(&accounts[DEPLOYMENT],
                        get_program_data_address(program) ? DEPLOYMENT_BYTES : 0),
        pubkey_to_span(&accounts[CONFIG].owner),
        get_data_prefix(&accounts[CONFIG], CONFIG_HEADER_BYTES),
    };
    fingerprint_compute(out, parts, COUNT(parts));
}

/* Sends two concurrent requests, because a dataSlice applies to every account in a request. */
static bool fetch_full_config(struct account *accounts, struct call *call,
                              const struct pubkey *addresses)
{
    struct arena *arena = call->arena;
    const char *options = "\"encoding\":\"base64\",\"commitment\":\"" RPC_COMMITMENT "\"";
    const char *sliced = "[[%s],{%s,\"dataSlice\":{\"offset\":0,\"length\":%d}}]";
    const char *program =
        arena_format(arena, "\"%s\",\"%s\"", pubkey_to_string(arena, &addresses[PROGRAM]),
                     pubkey_to_string(arena, &addresses[DEPLOYMENT]));
    const char *config = arena_format(arena, "\"%s\"", pubkey_to_string(arena, &addresses[CONFIG]));
    /* Fetch one byte beyond the limit, to detect an oversized config. */
    int config_bytes = CONFIG_HEADER_BYTES + CONFIG_MAX_PAYLOAD_BYTES + 1;
    struct rpc_request requests[] = {
        {.method = "getMultipleAccounts",
         .params = arena_format(arena, sliced, program, options, CONFIG_HEADER_BYTES)},
        {.method = "getMultipleAccounts",
         .params = arena_format(arena, sliced, config, options, config_bytes)},
    };
    if (!rpc_perform(call, nullptr, requests, COUNT(requests)))
        return false;
    const cJSON *first = rpc_parse(call, &requests[0]);
    const cJSON *second = first ? rpc_parse(call, &requests[1]) : nullptr;
    if (!second)
        return false;
    const cJSON *nodes[] = {
        [PROGRAM] = cJSON_GetArrayItem(json_get(first, "value"), 0),
        [DEPLOYMENT] = cJSON_GetArrayItem(json_get(first, "value"), 1),
        [CONFIG] = json_get_first_child(json_get(second, "value")),
    };
    for (size_t i = 0; i < COUNT(nodes); i++) {
        if (!nodes[i] || !account_from_json(&accounts[i], arena, nodes[i]))
            return rpc_fail_malformed_response(call, requests->method);
        accounts[i].address = addresses[i];
    }
    return fetch_program_data(accounts, call);
}

static bool check_program(const struct discovery *discovery, struct call *call,
                          const struct account *accounts)
{
    const char *id = discovery->program_id, *cluster = discovery->cluster.name;
    if (!accounts[PROGRAM].exists)
        return call_fail(call, ERROR_INVALID, "There is no program %s on %s", id, cluster);
    if (!accounts[PROGRAM].executable)
        return call_fail(call, ERROR_INVALID,
                         "%s is not a program on %s: the account is not executable", id, cluster);
    return !get_program_data_address(&accounts[PROGRAM]) ||
           accounts[DEPLOYMENT].data.len >= DEPLOYMENT_BYTES ||
           call_fail(call, ERROR_INVALID, "The program %s has been closed on %s", id, cluster);
}

static bool fail_unpublished(const struct discovery *discovery, struct call *call,
                             const struct account *config)
{
    struct idl_lookup idl = {.program = discovery->program};
    const char *address = pubkey_to_string(call->arena, &config->address);
    idl_find_each(&idl, 1, call);
    call_fail(call, ERROR_INVALID, "The program %s has no Web3MCP config on %s: %s %s",
              discovery->program_id, discovery->cluster.name, address,
              config->exists ? "has only lamports, and the program is not its owner"
                             : "does not exist");
    call->error.data = span_from_string(
        arena_format(call->arena, "{\"cluster\":\"%s\",\"configAddress\":\"%s\",\"hasIdl\":%s}",
                     discovery->cluster.name, address, idl.idl ? "true" : "false"));
    idl_release(&idl);
    return false;
}

/* Returns the validated config in `account`, or fails as config_from_account does. */
static const struct config *check_config(struct arena *arena, const struct discovery *discovery,
                                         struct call *call, const struct account *account)
{
    if (!pubkey_equal(&account->owner, &discovery->program)) {
        call_fail(call, ERROR_INVALID, "its account's owner is %s, not the program",
                  pubkey_to_string(call->arena, &account->owner));
        return nullptr;
    }
    const struct config *config = config_from_account(arena, call, account->data);
    if (!config || pubkey_equal(&config->program, &discovery->program))
        return config;
    call_fail(call, ERROR_INVALID, "its programId is another program's, %s",
              pubkey_to_string(call->arena, &config->program));
    return nullptr;
}

static bool load_config(struct discovery *discovery, struct call *call,
                        const struct account *account, const char *fingerprint)
{
    /* Anyone can send lamports to the address, which makes an empty account there. */
    if (!account->exists || (!account->data.len && pubkey_equal(&account->owner, &system_program)))
        return fail_unpublished(discovery, call, account);
    struct cache_entry *entry = cache_entry_create();
    struct cached_config *value = entry->value = ARENA_NEW(&entry->arena, struct cached_config, 1);
    if (!(value->config = check_config(&entry->arena, discovery, call, account))) {
        cache_release(entry);
        return call->error.kind == ERROR_INVALID &&
               call_fail(call, ERROR_INVALID, "The Web3MCP config of %s on %s is rejected: %s",
                         discovery->program_id, discovery->cluster.name, call->error.message);
    }
    value->data = (struct span){arena_copy(&entry->arena, account->data), account->data.len};
    memcpy(entry->fingerprint, fingerprint, sizeof entry->fingerprint);
    cache_store(entry, discovery->key, account->data.len * CACHE_BYTES_PER_ACCOUNT_BYTE);
    set_cache_entry(discovery, entry);
    return true;
}

bool discovery_reload(struct discovery *discovery, struct call *call)
{
    struct pubkey addresses[ACCOUNT_COUNT];
    struct account accounts[ACCOUNT_COUNT] = {};
    char fingerprint[FINGERPRINT_STRING_SIZE];
    if (!derive_addresses(addresses, call, &discovery->program) ||
        !fetch_full_config(accounts, call, addresses))
        return false;
    compute_fingerprint(fingerprint, discovery, accounts);
    if (discovery->cache_entry && strcmp(fingerprint, discovery->fingerprint) == 0 &&
        span_equal(accounts[CONFIG].data, get_cached_data(discovery)))
        return true;
    set_cache_entry(discovery, nullptr);
    cache_evict(discovery->key);
    return check_program(discovery, call, accounts) &&
           load_config(discovery, call, &accounts[CONFIG], fingerprint);
}

bool discovery_confirm(struct discovery *discovery, struct call *call,
                       struct batched_account_read *account_read)
{
    if (!discovery->cache_entry)
        return discovery_reload(discovery, call);
    struct pubkey addresses[ACCOUNT_COUNT];
    struct account accounts[ACCOUNT_COUNT];
    struct account_options options = {.sliced = true, .length = CONFIG_HEADER_BYTES};
    char fingerprint[FINGERPRINT_STRING_SIZE];
    if (account_read) {
        addresses[BATCHED_READ] = account_read->account.address;
        options.length =
            account_read->length > options.length ? account_read->length : options.length;
    }
    if (!derive_addresses(addresses, call, &discovery->program) ||
        !accounts_fetch(accounts, call, addresses, account_read ? BATCHED_READ + 1 : BATCHED_READ,
                        &options) ||
        !fetch_program_data(accounts, call))
        return false;
    compute_fingerprint(fingerprint, discovery, accounts);
    if (strcmp(fingerprint, discovery->fingerprint) != 0 ||
        accounts[CONFIG].size != get_cached_data(discovery).len)
        return discovery_reload(discovery, call);
    if (account_read) {
        account_read->account = accounts[BATCHED_READ];
        account_read->was_fetched = true;
    }
    return true;
}

#include "solana/rpc/node.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/log.h"
#include "core/settings.h"
#include "net/redact.h"
#include "net/url.h"
#include "solana/rpc/client.h"
#include "solana/rpc/split.h"
#include <pthread.h>
#include <sodium.h>

enum { CLUSTER_TTL_MS = 60000, DEPRIORITIZE_MS = 30000, MIN_API_KEY_BYTES = 8 };

struct rpc_node rpc_nodes[RPC_MAX_NODES];
size_t rpc_node_count;

static struct {
    pthread_mutex_t lock;
    struct cluster cluster;             /* its name is nullptr until it is known */
    const struct rpc_node *source_node; /* the first node in the list that has reported a cluster */
    int64_t cached_until_ms;
    bool is_named; /* SOLANA_RPC_URL names the cluster, so it never changes */
} active = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const char *add_node(struct arena *arena, struct span entry)
{
    struct cluster named_cluster;
    const char *url = cluster_find_by_name(&named_cluster, entry);
    if (rpc_node_count == RPC_MAX_NODES)
        return arena_format(arena, "SOLANA_RPC_URL may list at most %d nodes", RPC_MAX_NODES);
    if (url && active.is_named && !cluster_equal(&named_cluster, &active.cluster))
        return arena_format(arena,
                            "SOLANA_RPC_URL names both %s and %s; all nodes must be on one cluster",
                            active.cluster.name, named_cluster.name);
    if (url) {
        active.cluster = named_cluster;
        active.is_named = true;
        active.cached_until_ms = INT64_MAX;
    } else if (!url_get_origin(arena, url = arena_copy(arena, entry), nullptr)) {
        return arena_format(arena,
                            "Entry %zu of SOLANA_RPC_URL must be mainnet, devnet, testnet, or an "
                            "http:// or https:// URL with no user name",
                            rpc_node_count + 1);
    }
    rpc_nodes[rpc_node_count++].url = url;
    return nullptr;
}

const char *rpc_configure(struct arena *arena)
{
    for (struct span entry, remainder = span_from_string(settings.rpc_urls);
         string_split(&entry, &remainder, ',');) {
        const char *error_message = add_node(arena, string_trim(entry));
        if (error_message)
            return error_message;
    }
    for (size_t i = 0; i < rpc_node_count; i++) {
        rpc_nodes[i].upstream.name = rpc_node_count == 1
                                         ? "the Solana RPC"
                                         : arena_format(arena, "Solana RPC node %zu", i + 1);
        upstream_add(&rpc_nodes[i].upstream);
    }
    struct pubkey signer;
    if (settings.signer && !pubkey_parse(&signer, span_from_string(settings.signer)))
        return "SOLUA_SIGNER must be a public key (32 bytes in base58), never a private key or a "
               "file";
    return nullptr;
}

void rpc_reset_nodes()
{
    rpc_split_reset();
    active = (typeof(active)){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (struct rpc_node *node = rpc_nodes; node < rpc_nodes + rpc_node_count; node++)
        *node = (struct rpc_node){.url = node->url, .upstream = node->upstream};
}

bool rpc_node_verify_cluster(struct rpc_node *node, struct call *call,
                             const struct cluster *cluster)
{
    int64_t now = clock_get_monotonic_ms(), expiry_ms = now + CLUSTER_TTL_MS;
    pthread_mutex_lock(&active.lock);
    if (!active.is_named && (!active.source_node || node <= active.source_node)) {
        for (size_t i = 0; i < rpc_node_count && !cluster_equal(cluster, &active.cluster); i++)
            rpc_nodes[i].verified_until_ms = 0;
        active.cluster = *cluster;
        active.source_node = node;
    }
    struct cluster expected = active.cluster;
    bool is_match = cluster_equal(cluster, &expected);
    node->verified_until_ms = is_match ? now + RPC_CHECK_INTERVAL_MS : 0;
    if (is_match && expiry_ms > active.cached_until_ms)
        active.cached_until_ms = expiry_ms;
    pthread_mutex_unlock(&active.lock);
    if (is_match)
        return true;
    call_fail(call, ERROR_UPSTREAM,
              "Rejected %s: it is on %s (genesis hash %s), but the active cluster is %s (%s)",
              node->upstream.name, cluster->name, cluster->genesis_hash, expected.name,
              expected.genesis_hash);
    log_event(LOG_ERROR, "SOLANA_RPC_URL mixes clusters", "error", call->error.message, nullptr);
    return false;
}

bool rpc_node_is_cluster_cached_at(int64_t time_ms)
{
    pthread_mutex_lock(&active.lock);
    bool is_cached = time_ms < active.cached_until_ms;
    pthread_mutex_unlock(&active.lock);
    return is_cached;
}

void rpc_node_deprioritize(struct rpc_node *node)
{
    node->deprioritized_until_ms = clock_get_monotonic_ms() + DEPRIORITIZE_MS;
}

void rpc_node_mark_unhealthy(struct rpc_node *node)
{
    node->verified_until_ms = 0;
    node->upstream.error_message = "It reports that it is behind the cluster";
    node->next_health_check_ms = clock_get_monotonic_ms();
}

const struct upstream *rpc_get_single_upstream()
{
    return rpc_node_count == 1 ? &rpc_nodes[0].upstream : nullptr;
}

bool rpc_get_cached_cluster(struct cluster *out)
{
    pthread_mutex_lock(&active.lock);
    *out = active.cluster;
    bool is_cached = out->name && clock_get_monotonic_ms() < active.cached_until_ms;
    pthread_mutex_unlock(&active.lock);
    return is_cached;
}

bool rpc_node_is_verified(struct cluster *out, const struct rpc_node *node)
{
    pthread_mutex_lock(&active.lock);
    *out = active.cluster;
    bool is_verified = clock_get_monotonic_ms() < node->verified_until_ms;
    pthread_mutex_unlock(&active.lock);
    return is_verified;
}

bool rpc_check_same_cluster(struct call *call, const struct cluster *cluster)
{
    uint64_t affinity_key;
    static_assert(sizeof affinity_key == crypto_shorthash_BYTES);
    /* Hashes the full id, because the ids of all forks share a prefix. */
    crypto_shorthash((uint8_t *)&affinity_key, (const uint8_t *)cluster->genesis_hash,
                     strlen(cluster->genesis_hash), (const uint8_t[crypto_shorthash_KEYBYTES]){});
    if (!call->affinity_key)
        call->affinity_key = affinity_key;
    return rpc_node_count == 1 || call->affinity_key == affinity_key ||
           call_fail(call, ERROR_UPSTREAM,
                     "The cluster changed to %s during this call, as the nodes of SOLANA_RPC_URL "
                     "are not all on one",
                     cluster->name);
}

struct span rpc_node_redact(const struct rpc_node *node, struct arena *arena, struct span text)
{
    text = redact_secret(arena, text, node->url);
    for (const char *cursor = node->url; *cursor; cursor += *cursor != '\0') {
        struct span part = {cursor, strcspn(cursor, "/?&=")};
        if (part.len >= MIN_API_KEY_BYTES)
            text = redact_secret(arena, text, arena_copy(arena, part));
        cursor += part.len;
    }
    return text;
}

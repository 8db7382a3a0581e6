#include "solana/cluster.h"

static const struct {
    struct cluster cluster;
    const char *url;
} public_clusters[] = {
    {{"5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d", "mainnet"}, "https://api.mainnet.solana.com"},
    {{"EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG", "devnet"}, "https://api.devnet.solana.com"},
    {{"4uhcVJyU9pJkvQyS88uRDiswHXSCkY3zQawwpjk2NsNY", "testnet"}, "https://api.testnet.solana.com"},
};

bool cluster_equal(const struct cluster *a, const struct cluster *b)
{
    return strcmp(a->genesis_hash, b->genesis_hash) == 0;
}

struct cluster cluster_from_genesis_hash(const struct pubkey *genesis_hash)
{
    struct cluster cluster = {.name = "localnet"};
    pubkey_format(cluster.genesis_hash, genesis_hash);
    for (size_t i = 0; i < COUNT(public_clusters); i++)
        if (cluster_equal(&cluster, &public_clusters[i].cluster))
            return public_clusters[i].cluster;
    return cluster;
}

struct cluster cluster_create_fork(const struct cluster *parent)
{
    struct cluster fork = {.genesis_hash = CLUSTER_FORK_PREFIX, .name = "localnet"};
    memcpy(fork.genesis_hash + strlen(CLUSTER_FORK_PREFIX), parent->genesis_hash,
           PUBKEY_STRING_SIZE);
    return fork;
}

const char *cluster_get_reported_hash(const struct cluster *cluster)
{
    bool is_fork = span_starts_with(span_from_string(cluster->genesis_hash), CLUSTER_FORK_PREFIX);
    return cluster->genesis_hash + (is_fork ? strlen(CLUSTER_FORK_PREFIX) : 0);
}

bool cluster_is_mainnet(const struct cluster *cluster)
{
    return cluster_equal(cluster, &public_clusters[0].cluster);
}

const char *cluster_find_by_name(struct cluster *out, struct span name)
{
    if (span_equals_string(name, "mainnet-beta"))
        name = SPAN("mainnet");
    for (size_t i = 0; i < COUNT(public_clusters); i++)
        if (span_equals_string(name, public_clusters[i].cluster.name)) {
            *out = public_clusters[i].cluster;
            return public_clusters[i].url;
        }
    return nullptr;
}

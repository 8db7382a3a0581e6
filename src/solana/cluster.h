/* Cluster identity, by genesis hash. Safe from any thread. */
#pragma once
#include "solana/key.h"

#define CLUSTER_FORK_PREFIX "fork:"

struct cluster {
    /* Identifies the cluster, also in the store. A fork's starts with CLUSTER_FORK_PREFIX. */
    char genesis_hash[sizeof CLUSTER_FORK_PREFIX + PUBKEY_STRING_SIZE];
    const char *name; /* static: "mainnet", "devnet", "testnet", or "localnet" for any other */
};

struct cluster cluster_from_genesis_hash(const struct pubkey *genesis_hash);
/* Returns the cluster of a local fork, whose node reports the genesis hash of `parent`. */
struct cluster cluster_create_fork(const struct cluster *parent);
/* Returns the hash that the node reports, in base58. Points into `cluster`. */
const char *cluster_get_reported_hash(const struct cluster *cluster);
bool cluster_is_mainnet(const struct cluster *cluster);
bool cluster_equal(const struct cluster *a, const struct cluster *b);
/* Finds a public cluster by its name. Returns its endpoint's URL, or nullptr. */
const char *cluster_find_by_name(struct cluster *out, struct span name);

/* The nodes of SOLANA_RPC_URL, and their state, which all calls share. Internal to rpc/. */
#pragma once
#include "net/upstream.h"
#include "solana/cluster.h"

enum { RPC_MAX_NODES = 8 };
/* A node that lags serves stale reads without an error, so this bounds how long it can. */
enum { RPC_CHECK_INTERVAL_MS = 5000 };

/* Times are on clock_get_monotonic_ms. */
struct rpc_node {
    const char *url;
    struct upstream upstream;
    _Atomic int64_t retry_after_ms;         /* the end of its Retry-After */
    _Atomic int64_t deprioritized_until_ms; /* after a failure, other nodes come first */
    _Atomic int64_t verified_until_ms;      /* healthy and on the active cluster */
    _Atomic int64_t next_health_check_ms;   /* when a single node's next check is due */
};

extern struct rpc_node rpc_nodes[RPC_MAX_NODES];
extern size_t rpc_node_count;

/* Records that `node` reports `cluster`, and fails `call` if that is not the active cluster. The
 * active cluster is the one that SOLANA_RPC_URL names, or else that of the first listed node that
 * has ever reported one, so that a local validator can be reset. */
[[nodiscard]] bool rpc_node_verify_cluster(struct rpc_node *node, struct call *call,
                                           const struct cluster *cluster);
/* Returns whether the active cluster will still be cached at `time_ms`. */
bool rpc_node_is_cluster_cached_at(int64_t time_ms);
/* Makes other nodes come first for the next 30 seconds. */
void rpc_node_deprioritize(struct rpc_node *node);
/* Records that `node` is behind, so that it must pass a check before it is used again. */
void rpc_node_mark_unhealthy(struct rpc_node *node);
/* Gets the active cluster. Returns whether `node` has recently been verified to be on it. */
[[nodiscard]] bool rpc_node_is_verified(struct cluster *out, const struct rpc_node *node);
/* Fails `call` if it has already used a cluster other than `cluster`. The active cluster can change
 * when an earlier node in the list first responds. */
[[nodiscard]] bool rpc_check_same_cluster(struct call *call, const struct cluster *cluster);

/* Returns `text` with the node's URL redacted, and each part of the URL that may be an API key. */
struct span rpc_node_redact(const struct rpc_node *node, struct arena *arena, struct span text);

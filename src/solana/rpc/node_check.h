/* The periodic check of a node's cluster and health. Internal to rpc/. */
#pragma once
#include "solana/rpc/exchange.h"

struct rpc_check {
    struct cluster cluster; /* valid if the result is RPC_OK */
    int64_t retry_after_ms; /* the Retry-After of a failed request, or 0 */
};

/* Requests getGenesisHash, getVersion and getHealth in parallel. Any result but RPC_OK has
 * failed the call. `timeout_ms` is 0 for the call's deadline. */
enum rpc_status rpc_check_node(struct rpc_check *out, struct call *call, struct rpc_node *node,
                               int64_t timeout_ms);

/* Checks a single node, which needs no cluster check: requests getHealth before its first request,
 * and then once in each RPC_CHECK_INTERVAL_MS. Returns RPC_OK, or fails `call` and returns
 * RPC_UNHEALTHY. */
enum rpc_status rpc_check_health(struct call *call, struct rpc_node *node);

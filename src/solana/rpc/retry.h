/* Node selection, backoff and failover. Internal to rpc/, because it accepts any method. */
#pragma once
#include "solana/rpc/exchange.h"

struct rpc_job {
    struct rpc_request *requests;
    size_t count;
    bool is_write;
    bool force_cluster_check; /* even if the node is verified */
    struct rpc_node *node;    /* the only one to use, or nullptr; afterwards, the last one used */
    struct cluster cluster;   /* output, if the node's cluster was checked */
};

/* Returns the status of the last attempt. Any status except RPC_OK has failed `call`. */
enum rpc_status rpc_job_run(struct call *call, struct rpc_job *job);

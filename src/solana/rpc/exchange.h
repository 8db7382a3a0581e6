/* One JSON-RPC request to one node, and the classification of its result. Internal to rpc/. */
#pragma once
#include "net/exchange.h"
#include "solana/rpc/client.h"

/* In order of increasing severity. */
enum rpc_status {
    RPC_OK,
    RPC_THROTTLED,          /* retried with a long backoff */
    RPC_TRANSIENT_ERROR,    /* the node lags, or has a transient error */
    RPC_UNHEALTHY,          /* the node reports lag, so its reads are stale too */
    RPC_UNREACHABLE,        /* retried once */
    RPC_UNSUPPORTED,        /* the node is healthy, but lacks the method, index or history */
    RPC_NODE_ERROR,         /* not retried on this node */
    RPC_REJECTED,           /* every node would reject the request */
    RPC_RESOURCE_EXHAUSTED, /* the call's deadline or memory budget */
    RPC_OUTCOME_UNKNOWN,    /* a write that may have run */
};

/* The JSON-RPC error codes that other files test. */
enum {
    RPC_CODE_INVALID_PARAMS = -32602,
    RPC_CODE_INTERNAL = -32603,
    RPC_CODE_PLAN_LIMIT = -32615, /* the request exceeds a limit of the provider's plan */
};

/* Returns the JSON-RPC code of the response that caused `error`, or 0. */
long rpc_get_error_code(const struct call_error *error);

struct exchange rpc_exchange_create(struct arena *arena, struct rpc_node *node,
                                    const struct rpc_request *request);
/* Sets `request->result` and returns RPC_OK, or fails `call`. */
enum rpc_status rpc_exchange_read(struct call *call, const struct rpc_node *node,
                                  const struct exchange *exchange, struct rpc_request *request);
/* Returns the response's Retry-After in milliseconds, or 0. */
int64_t rpc_exchange_get_retry_after_ms(const struct exchange *exchange);

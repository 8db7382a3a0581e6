/* The Solana JSON-RPC client. Safe from any thread. A call needs only an arena and a deadline.
 *
 * After a retryable error (429, 5xx, no connection, a lagging node), a request fails over to the
 * next node of the same cluster or is retried with backoff, within the call's deadline. Errors name
 * the node, never its URL. An error response has kind `upstream`, and `error.data` is its {code,
 * message, data?}. */
#pragma once
#include "solana/cluster.h"

/* The default commitment of our requests. A node's default is "finalized". */
#define RPC_COMMITMENT "confirmed"

struct rpc_node;
struct upstream;

struct rpc_request {
    const char *method;
    const char *params; /* a JSON array or object, or nullptr for none */
    struct span result; /* JSON, perhaps `null` */
    bool is_optional;   /* if it fails, `result` is `null`, with no retry and no error */
};

/* Validates SOLANA_RPC_URL and SOLUA_SIGNER, with no request. Call it once, after settings_load.
 * Returns nullptr or an error message. */
[[nodiscard]] const char *rpc_configure(struct arena *arena);
/* Discards the cluster, even a named one, and the health and backoff state of every node. Call it
 * only while no other thread uses the client. */
void rpc_reset_nodes();

/* Returns the upstream of the only node, or nullptr if SOLANA_RPC_URL lists several. */
const struct upstream *rpc_get_single_upstream();

/* Sends read-only `requests` in parallel; any other method fails as `forbidden`. Fails `call` if
 * any request fails. `node` is nullptr, or a node from rpc_pin_node to use without failover. */
[[nodiscard]] bool rpc_perform(struct call *call, struct rpc_node *node,
                               struct rpc_request *requests, size_t count);
/* Parses `request->result`. Returns a JSON null for a null result, and nullptr if `call` failed. */
cJSON *rpc_parse(struct call *call, const struct rpc_request *request);
/* Sends one request and parses its result: `rpc_call(call, nullptr, "getBalance", "[\"%s\"]",
 * address)`. */
PRINTF_LIKE(4)
cJSON *rpc_call(struct call *call, struct rpc_node *node, const char *method, const char *params,
                ...);
/* Fails `call` for a malformed response to `method`. Returns false. */
bool rpc_fail_malformed_response(struct call *call, const char *method);

/* Gets the cluster of SOLANA_RPC_URL. The result is cached for 60 s. */
[[nodiscard]] bool rpc_get_cluster(struct cluster *out, struct call *call);
/* Gets the cached cluster. Returns false if that would need a request. */
[[nodiscard]] bool rpc_get_cached_cluster(struct cluster *out);
/* Returns a node that has just passed a health check, and its cluster in `out`, for requests that
 * must not fail over. One URL may front several machines, so also compare each `context.slot`.
 * Returns nullptr if `call` failed. */
struct rpc_node *rpc_pin_node(struct cluster *out, struct call *call);

enum rpc_send {
    RPC_SEND_ACCEPTED, /* queued, or already processed; not yet confirmed */
    RPC_SEND_REJECTED, /* for a failed preflight, `error.data` has {data: {err, logs}} */
    RPC_SEND_NOT_SENT, /* no node was reached, or each rejected the request unprocessed */
    RPC_SEND_UNKNOWN,  /* it may land */
};

/* Calls sendTransaction. No Lua binding may expose it. Fails over to the next node of the call's
 * cluster only if the transaction was certainly not queued. Any result except RPC_SEND_ACCEPTED
 * also fails `call`. */
[[nodiscard]] enum rpc_send rpc_send_transaction(struct call *call, struct span serialized,
                                                 bool preflight);
/* Calls requestAirdrop, a write. Rejected on mainnet, and for a tool whose effect is `read`. */
[[nodiscard]] bool rpc_request_airdrop(struct signature *out, struct call *call,
                                       const struct pubkey *address, uint64_t lamports);

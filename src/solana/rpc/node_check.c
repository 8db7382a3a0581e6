#include "solana/rpc/node_check.h"
#include "base/os/clock.h"
#include "net/http.h"
#include "solana/rpc/node.h"

enum { HEALTH, GENESIS_HASH, VERSION, REQUEST_COUNT };
enum { HEALTH_TIMEOUT_MS = 2000 };

struct responses {
    struct rpc_node *node;
    struct rpc_request requests[REQUEST_COUNT];
    struct exchange exchanges[REQUEST_COUNT];
};

static enum rpc_status read_response(struct rpc_check *out, struct call *call,
                                     struct responses *responses, size_t index)
{
    const struct exchange *exchange = &responses->exchanges[index];
    out->retry_after_ms = rpc_exchange_get_retry_after_ms(exchange);
    return rpc_exchange_read(call, responses->node, exchange, &responses->requests[index]);
}

static enum rpc_status read_genesis_hash(struct rpc_check *out, struct call *call,
                                         struct responses *responses)
{
    const struct rpc_request *request = &responses->requests[GENESIS_HASH];
    enum rpc_status status = read_response(out, call, responses, GENESIS_HASH);
    if (status != RPC_OK)
        return status == RPC_REJECTED || status == RPC_UNSUPPORTED ? RPC_NODE_ERROR : status;
    struct pubkey hash;
    if (!pubkey_from_json(&hash, rpc_parse(call, request))) {
        rpc_fail_malformed_response(call, request->method);
        return RPC_NODE_ERROR;
    }
    out->cluster = cluster_from_genesis_hash(&hash);
    return RPC_OK;
}

/* A surfpool fork reports its upstream's genesis hash, and always serves getVersion. So a node that
 * rejects the method is not a fork, but a transient failure leaves the cluster unknown. */
static enum rpc_status detect_fork(struct rpc_check *out, struct call *call,
                                   struct responses *responses)
{
    enum rpc_status status = read_response(out, call, responses, VERSION);
    if (status == RPC_OK &&
        json_find_member(responses->requests[VERSION].result, "surfnet-version").data)
        out->cluster = cluster_create_fork(&out->cluster);
    bool is_rejected =
        responses->exchanges[VERSION].transport_status == EXCHANGE_COMPLETED &&
        (status == RPC_UNSUPPORTED || status == RPC_NODE_ERROR || status == RPC_REJECTED);
    return is_rejected ? RPC_OK : status;
}

/* Sends the first `count` requests of a check, in parallel. */
static void send_requests(struct responses *out, struct call *call, struct rpc_node *node,
                          size_t count, int64_t timeout_ms)
{
    *out = (struct responses){.node = node,
                              .requests = {[HEALTH] = {.method = "getHealth"},
                                           [GENESIS_HASH] = {.method = "getGenesisHash"},
                                           [VERSION] = {.method = "getVersion"}}};
    for (size_t i = 0; i < count; i++) {
        out->exchanges[i] = rpc_exchange_create(call->arena, node, &out->requests[i]);
        out->exchanges[i].timeout_ms = timeout_ms;
    }
    http_perform(call, out->exchanges, count);
}

enum rpc_status rpc_check_node(struct rpc_check *out, struct call *call, struct rpc_node *node,
                               int64_t timeout_ms)
{
    struct responses responses;
    send_requests(&responses, call, node, REQUEST_COUNT, timeout_ms);

    struct call_error previous_error = call->error;
    enum rpc_status status = read_genesis_hash(out, call, &responses);
    if (status != RPC_OK)
        return status;
    if ((status = detect_fork(out, call, &responses)) != RPC_OK)
        return status;
    /* If the first node contradicts the named cluster, the intended one is ambiguous. */
    if (!rpc_node_verify_cluster(node, call, &out->cluster))
        return node == rpc_nodes ? RPC_REJECTED : RPC_NODE_ERROR;
    /* Providers may block getHealth, so only the node's own report of lag counts against it. */
    if (read_response(out, call, &responses, HEALTH) == RPC_UNHEALTHY)
        return RPC_UNHEALTHY;
    node->next_health_check_ms = clock_get_monotonic_ms() + RPC_CHECK_INTERVAL_MS;
    *out = (struct rpc_check){.cluster = out->cluster};
    call->error = previous_error;
    return RPC_OK;
}

enum rpc_status rpc_check_health(struct call *call, struct rpc_node *node)
{
    int64_t now = clock_get_monotonic_ms();
    if (now < node->next_health_check_ms)
        return RPC_OK;
    struct call_error previous_error = call->error;
    struct responses responses;
    struct rpc_check check = {};
    /* Refreshing the cluster here saves a later round trip. If that fails, it is requested again.
     */
    bool refreshes_cluster =
        !rpc_node_is_cluster_cached_at(now + 2 * (int64_t)RPC_CHECK_INTERVAL_MS);
    send_requests(&responses, call, node, refreshes_cluster ? REQUEST_COUNT : 1, HEALTH_TIMEOUT_MS);
    if (read_response(&check, call, &responses, HEALTH) == RPC_UNHEALTHY)
        return RPC_UNHEALTHY;
    if (refreshes_cluster && read_genesis_hash(&check, call, &responses) == RPC_OK &&
        detect_fork(&check, call, &responses) == RPC_OK &&
        !rpc_node_verify_cluster(node, call, &check.cluster))
        return RPC_REJECTED;
    call->error = previous_error;
    node->next_health_check_ms = now + RPC_CHECK_INTERVAL_MS;
    return RPC_OK;
}

#include "solana/rpc/client.h"
#include "base/encoding.h"
#include "base/string.h"
#include "solana/rpc/node.h"
#include "solana/rpc/retry.h"
#include "solana/rpc/split.h"

/* Read methods start with "get", except `other_read_methods`. Providers follow the same convention,
 * and their submission methods do not match it. */
static bool is_read_method(const char *method)
{
    static const char *const other_read_methods[] = {"isBlockhashValid", "minimumLedgerSlot",
                                                     "searchAssets", "simulateTransaction"};
    static const char alphanumerics[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    size_t len = strspn(method, alphanumerics);
    return find_name_index(other_read_methods, COUNT(other_read_methods), method) >= 0 ||
           (span_starts_with(span_from_string(method), "get") && len <= 64 && !method[len]);
}

bool rpc_perform(struct call *call, struct rpc_node *node, struct rpc_request *requests,
                 size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_read_method(requests[i].method))
            return call_fail(
                call, ERROR_FORBIDDEN,
                "The RPC method \"%s\" is not a read; a transaction reaches the chain "
                "only as a proposal that a user signs",
                string_format_excerpt(call->arena, span_from_string(requests[i].method), 60));
    return count == 0 || rpc_split_perform(call, node, requests, count);
}

bool rpc_fail_malformed_response(struct call *call, const char *method)
{
    return call_fail(call, ERROR_UPSTREAM, "The Solana RPC's response to %s is malformed", method);
}

cJSON *rpc_parse(struct call *call, const struct rpc_request *request)
{
    struct json_error error;
    cJSON *tree = json_parse_lenient(call->arena, request->result, &error);
    if (!tree && error.over_budget)
        call_fail_busy(call);
    else if (!tree)
        rpc_fail_malformed_response(call, request->method);
    return tree;
}

cJSON *rpc_call(struct call *call, struct rpc_node *node, const char *method, const char *params,
                ...)
{
    va_list args;
    va_start(args, params);
    struct rpc_request request = {
        .method = method, .params = params ? arena_vformat(call->arena, params, args) : nullptr};
    va_end(args);
    return rpc_perform(call, node, &request, 1) ? rpc_parse(call, &request) : nullptr;
}

struct rpc_node *rpc_pin_node(struct cluster *out, struct call *call)
{
    struct rpc_job job = {.force_cluster_check = true};
    if (rpc_job_run(call, &job) != RPC_OK)
        return nullptr;
    *out = job.cluster;
    return job.node;
}

bool rpc_get_cluster(struct cluster *out, struct call *call)
{
    return rpc_get_cached_cluster(out) ? rpc_check_same_cluster(call, out)
                                       : rpc_pin_node(out, call) != nullptr;
}

/* Both writes respond with a signature. `*node` is the node to use or nullptr, and is set to the
 * last one used. */
static enum rpc_status send_write(struct signature *out, struct call *call, struct rpc_node **node,
                                  struct rpc_request request)
{
    struct rpc_job job = {.requests = &request, .count = 1, .is_write = true, .node = *node};
    enum rpc_status status = rpc_job_run(call, &job);
    *node = job.node;
    if (status != RPC_OK)
        return status;
    const cJSON *result = rpc_parse(call, &request);
    if (cJSON_IsString(result) && signature_parse(out, span_from_string(result->valuestring)))
        return RPC_OK;
    rpc_fail_malformed_response(call, request.method);
    write_tracker_mark_unknown(call);
    return RPC_OUTCOME_UNKNOWN;
}

enum rpc_send rpc_send_transaction(struct call *call, struct span serialized, bool preflight)
{
    struct buffer params = {.arena = call->arena};
    buffer_append_string(&params, "[\"");
    base64_append(&params, serialized);
    buffer_append_format(
        &params,
        "\",{\"encoding\":\"base64\",\"skipPreflight\":%s,\"preflightCommitment\":\"%s\"}]",
        preflight ? "false" : "true", RPC_COMMITMENT);
    struct call_error previous_error = call->error;
    struct signature signature;
    struct rpc_node *node = nullptr;
    enum rpc_status status = send_write(
        &signature, call, &node,
        (struct rpc_request){.method = "sendTransaction", .params = buffer_to_span(&params).data});
    if (status == RPC_OK)
        return RPC_SEND_ACCEPTED;
    if (status != RPC_REJECTED && status != RPC_OUTCOME_UNKNOWN)
        return RPC_SEND_NOT_SENT;
    struct span err = json_find_member(json_find_member(call->error.data, "data"), "err");
    if (status == RPC_REJECTED && span_equals_string(err, "\"AlreadyProcessed\"")) {
        call->error = previous_error;
        return RPC_SEND_ACCEPTED;
    }
    /* Unless the transaction itself caused the error, the next send should use another node. */
    if (!err.data || span_equals_string(err, "\"BlockhashNotFound\""))
        rpc_node_deprioritize(node);
    return status == RPC_REJECTED ? RPC_SEND_REJECTED : RPC_SEND_UNKNOWN;
}

bool rpc_request_airdrop(struct signature *out, struct call *call, const struct pubkey *address,
                         uint64_t lamports)
{
    if (call->permissions && call->permissions->effect == EFFECT_READ)
        return call_fail(call, ERROR_TOOL_ERROR, "A tool whose effect is read cannot airdrop");
    struct cluster cluster;
    struct rpc_node *node = rpc_pin_node(&cluster, call);
    if (!node)
        return false;
    if (cluster_is_mainnet(&cluster))
        return call_fail(call, ERROR_INVALID,
                         "There are no airdrops on mainnet; use devnet or localnet");
    struct rpc_request request = {
        .method = "requestAirdrop",
        .params = arena_format(call->arena, "[\"%s\",%ju,{\"commitment\":\"%s\"}]",
                               pubkey_to_string(call->arena, address), (uintmax_t)lamports,
                               RPC_COMMITMENT),
    };
    enum rpc_status status = send_write(out, call, &node, request);
    if (status == RPC_OUTCOME_UNKNOWN && rpc_get_error_code(&call->error) == RPC_CODE_INTERNAL)
        call->error.message = arena_format(call->arena,
                                           "%s. The faucet probably rejected the request: it "
                                           "returns this code when it is empty or rate-limited",
                                           call->error.message);
    return status == RPC_OK;
}

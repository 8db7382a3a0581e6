#include "solana/rpc/retry.h"
#include "base/os/clock.h"
#include "net/http.h"
#include "solana/rpc/node.h"
#include "solana/rpc/node_check.h"
#include <sodium.h>

enum {
    INITIAL_BACKOFF_MS = 100,
    MAX_RETRY_AFTER_MS = 60000,  /* caps the Retry-After that applies to other calls */
    FAILOVER_TIMEOUT_MS = 10000, /* for one attempt, while another node is available */
};

/* The backoff doubles, so it totals 13 s for throttling and 3 s for transient errors. */
static const unsigned max_attempts[] = {[RPC_THROTTLED] = 8,   [RPC_TRANSIENT_ERROR] = 6,
                                        [RPC_UNHEALTHY] = 6,   [RPC_UNREACHABLE] = 2,
                                        [RPC_UNSUPPORTED] = 1, [RPC_NODE_ERROR] = 1};

/* The state of one node within one job. */
struct node_retry_state {
    struct rpc_node *node;
    unsigned failure_count;
    int64_t next_attempt_ms;
    bool retries_exhausted;
};

struct retry_context {
    struct call *call;
    struct rpc_job *job;
    struct node_retry_state states[RPC_MAX_NODES];
    size_t count;
    size_t completed_count; /* the number of leading requests that have results */
    int64_t retry_after_ms; /* the maximum Retry-After of the latest attempt */
};

static int64_t get_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int64_t get_ready_time_ms(const struct node_retry_state *state)
{
    return get_max(state->next_attempt_ms, state->node->retry_after_ms);
}

/* Returns the node that is ready soonest, preferring one that is not deprioritized, or nullptr. */
static struct node_retry_state *select_node(struct retry_context *retry)
{
    struct node_retry_state *best = nullptr;
    int64_t now = clock_get_monotonic_ms(), best_rank = INT64_MAX;
    for (struct node_retry_state *candidate = retry->states;
         candidate < retry->states + retry->count; candidate++) {
        int64_t rank = get_ready_time_ms(candidate) > now
                           ? get_ready_time_ms(candidate)
                           : candidate->node->deprioritized_until_ms > now;
        if (!candidate->retries_exhausted && rank < best_rank) {
            best = candidate;
            best_rank = rank;
        }
    }
    return best;
}

static int64_t compute_attempt_timeout_ms(const struct retry_context *retry)
{
    int64_t available_count = 0;
    for (size_t i = 0; i < retry->count; i++)
        available_count += !retry->states[i].retries_exhausted;
    if (available_count < 2)
        return 0;
    int64_t timeout_ms = call_get_remaining_ms(retry->call) / available_count + 1;
    return timeout_ms < FAILOVER_TIMEOUT_MS ? timeout_ms : FAILOVER_TIMEOUT_MS;
}

/* Sends up to HTTP_MAX_PARALLEL of the `requests` without a result. Returns the worst status. */
static enum rpc_status send_batch(struct retry_context *retry, struct rpc_node *node,
                                  struct rpc_request *requests, size_t total, bool is_write)
{
    struct call *call = retry->call;
    struct exchange batch[HTTP_MAX_PARALLEL];
    struct rpc_request *sent[HTTP_MAX_PARALLEL];
    size_t count = 0;
    for (size_t i = 0; i < total && count < HTTP_MAX_PARALLEL; i++) {
        if (requests[i].result.data)
            continue;
        batch[count] = rpc_exchange_create(call->arena, node, &requests[i]);
        batch[count].is_write = is_write;
        batch[count].timeout_ms = is_write ? 0 : compute_attempt_timeout_ms(retry);
        sent[count++] = &requests[i];
    }
    http_perform(call, batch, count);

    enum rpc_status worst_status = RPC_OK;
    struct call_error worst_error = call->error;
    for (size_t i = 0; i < count; i++) {
        enum rpc_status status = rpc_exchange_read(call, node, &batch[i], sent[i]);
        if (status != RPC_OK && sent[i]->is_optional) {
            sent[i]->result = SPAN("null");
            continue;
        }
        if (status != RPC_OK)
            retry->retry_after_ms =
                get_max(retry->retry_after_ms, rpc_exchange_get_retry_after_ms(&batch[i]));
        if (status > worst_status) {
            worst_status = status;
            worst_error = call->error;
        }
    }
    call->error = worst_error;
    return worst_status;
}

static enum rpc_status check_node(struct retry_context *retry, struct rpc_node *node)
{
    struct rpc_check check = {};
    enum rpc_status status =
        rpc_check_node(&check, retry->call, node, compute_attempt_timeout_ms(retry));
    retry->job->cluster = check.cluster;
    retry->retry_after_ms = check.retry_after_ms;
    return status;
}

static enum rpc_status try_node(struct retry_context *retry, struct node_retry_state *state)
{
    struct rpc_job *job = retry->job;
    bool is_unverified = retry->count > 1 && !rpc_node_is_verified(&job->cluster, state->node);
    retry->retry_after_ms = 0;
    job->node = state->node;
    enum rpc_status status = RPC_OK;
    if (job->force_cluster_check || is_unverified)
        status = check_node(retry, job->node);
    else if (rpc_node_count == 1)
        status = rpc_check_health(retry->call, job->node);
    if (status == RPC_OK && retry->count > 1 && !rpc_check_same_cluster(retry->call, &job->cluster))
        return RPC_REJECTED;
    while (status == RPC_OK && retry->completed_count < job->count) {
        status = send_batch(retry, job->node, job->requests + retry->completed_count,
                            job->count - retry->completed_count, job->is_write);
        /* Progress resets the failure count, because a long job may be throttled many times. */
        for (; retry->completed_count < job->count &&
               job->requests[retry->completed_count].result.data;
             retry->completed_count++)
            state->failure_count = 0;
    }
    return status;
}

static void apply_backoff(struct retry_context *retry, struct node_retry_state *state,
                          enum rpc_status status)
{
    struct rpc_node *node = state->node;
    int64_t now = clock_get_monotonic_ms(), retry_after_ms = retry->retry_after_ms;
    uint32_t backoff_ms = (uint32_t)INITIAL_BACKOFF_MS << state->failure_count++;
    state->retries_exhausted = state->failure_count >= max_attempts[status];
    /* Jitter spreads out the retries of calls that failed together. */
    state->next_attempt_ms =
        now + get_max(retry_after_ms, backoff_ms) + randombytes_uniform(backoff_ms / 4);
    if (status != RPC_UNSUPPORTED)
        rpc_node_deprioritize(node);
    /* A faucet's Retry-After can be a day, and must not delay reads. */
    if (retry_after_ms && !retry->job->is_write)
        node->retry_after_ms =
            now + (retry_after_ms < MAX_RETRY_AFTER_MS ? retry_after_ms : MAX_RETRY_AFTER_MS);
    /* A restarted node may be on another cluster. */
    if (status == RPC_UNREACHABLE)
        node->verified_until_ms = 0;
    if (status == RPC_UNHEALTHY)
        rpc_node_mark_unhealthy(node);
}

static enum rpc_status fail_throttled(struct call *call, const struct node_retry_state *state)
{
    call_fail(call, ERROR_UPSTREAM,
              "Too many requests for %s: its Retry-After of %jd s exceeds the call's deadline",
              state->node->upstream.name,
              (intmax_t)(get_ready_time_ms(state) - clock_get_monotonic_ms()) / 1000);
    call->error.status = 429;
    return RPC_THROTTLED;
}

static enum rpc_status run_with_retries(struct retry_context *retry)
{
    struct call *call = retry->call;
    struct call_error previous_error = call->error;
    enum rpc_status status = RPC_OK;
    for (struct node_retry_state *state; (state = select_node(retry));) {
        if (state->node->retry_after_ms >= call->deadline_ms)
            return fail_throttled(call, state);
        if (state->next_attempt_ms >= call->deadline_ms)
            break;
        if (!call_sleep(call, get_ready_time_ms(state) - clock_get_monotonic_ms()))
            return RPC_RESOURCE_EXHAUSTED;
        status = try_node(retry, state);
        if (status == RPC_OK)
            call->error = previous_error;
        if (status == RPC_OK || status >= RPC_REJECTED)
            break;
        apply_backoff(retry, state, status);
    }
    return status;
}

enum rpc_status rpc_job_run(struct call *call, struct rpc_job *job)
{
    struct retry_context retry = {.call = call, .job = job};
    retry.count = job->node ? 1 : rpc_node_count;
    for (size_t i = 0; i < retry.count; i++)
        retry.states[i].node = job->node ? job->node : &rpc_nodes[i];
    for (size_t i = 0; i < job->count; i++)
        job->requests[i].result = (struct span){};

    /* One worker quota covers all nodes, and the backoff between attempts too. */
    static struct upstream all_nodes;
    if (!upstream_acquire_slot(&all_nodes)) {
        call_fail(call, ERROR_BUSY,
                  "Too many calls are waiting for the Solana RPC (three quarters of "
                  "SOLUA_WORKERS); the request was not sent");
        return RPC_RESOURCE_EXHAUSTED;
    }
    enum rpc_status status = run_with_retries(&retry);
    upstream_release_slot(&all_nodes);
    return status;
}

#include "proposal/poller.h"
#include "base/os/clock.h"
#include "core/log.h"
#include "core/periodic_task.h"
#include "proposal/confirmation.h"
#include "proposal/events.h"

#define NAMESPACE "proposals-tracked"

enum { POLL_INTERVAL_MS = 1000 };
/* A proposal last sent over SLOW_POLL_AFTER_MS ago is polled once in SLOW_POLL_ROUNDS rounds. */
enum { SLOW_POLL_AFTER_MS = 5 * 60 * 1000, SLOW_POLL_ROUNDS = 60 };

bool confirmation_register(struct call *call, const struct proposal *proposal)
{
    struct store_entry entry = {proposal->id, span_from_string(proposal->genesis_hash),
                                STORE_ANY_VERSION};
    return store_put(call, NAMESPACE, &entry, PROPOSAL_RETENTION_MS) == STORE_OK;
}

static struct periodic_task poller = PERIODIC_TASK_INITIALIZER;
static unsigned round_count;

static bool poll_proposal(struct call *call, const struct store_entry *entry)
{
    struct proposal proposal;
    struct cluster cluster;
    if (!proposal_load(&proposal, call, entry->key))
        return false;
    if (!proposal.id || proposal.status > PROPOSAL_SUBMITTED)
        return store_delete(call, NAMESPACE, entry->key, STORE_ANY_VERSION) != STORE_FAILED;
    if (proposal.status == PROPOSAL_PENDING ||
        (round_count % SLOW_POLL_ROUNDS &&
         (uint64_t)clock_get_unix_ms() > proposal.sent_at + SLOW_POLL_AFTER_MS))
        return true;
    return rpc_get_cluster(&cluster, call) &&
           (!span_equals_string(entry->value, cluster.genesis_hash) ||
            confirmation_advance(&proposal, call, call));
}

static void poll_all_proposals(struct arena *arena)
{
    struct store_entry *entries;
    size_t count;
    if (!store_list(&entries, &count,
                    periodic_task_reset_call(&poller, arena, CONFIRMATION_TIMEOUT_MS), NAMESPACE,
                    ""))
        return;
    for (size_t i = 0; i < count && !poller.call.cancelled; i++)
        if (!poll_proposal(periodic_task_reset_call(&poller, arena, CONFIRMATION_TIMEOUT_MS),
                           &entries[i]))
            log_event(LOG_DEBUG, "a proposal could not be followed", "proposalId", entries[i].key,
                      "error", poller.call.error.message, nullptr);
}

static void *run_poller_thread(void *)
{
    struct arena arena = {};
    for (bool is_running = true; is_running; arena_free(&arena)) {
        poll_all_proposals(&arena);
        proposal_expire_due(periodic_task_reset_call(&poller, &arena, CONFIRMATION_TIMEOUT_MS));
        round_count++;
        is_running = periodic_task_wait(&poller, POLL_INTERVAL_MS);
    }
    return nullptr;
}

void confirmation_start_poller()
{
    poller.call.trace_id = "tracker";
    if (!periodic_task_start(&poller, run_poller_thread))
        log_event(LOG_ERROR, "no thread to follow proposals; only proposal.get will", nullptr);
}

void confirmation_stop_poller()
{
    periodic_task_stop(&poller);
}

#include "store/group_commit.h"
#include "base/os/clock.h"
#include <pthread.h>
#include <sys/queue.h>

/* From RUNNING until FINISHED, a member and its call belong to the leader's thread. */
struct member {
    const struct store_operation *operation;
    store_transaction_body *body;
    void *context;
    struct call_error initial_error; /* restored, as an attempt that failed may be run again */
    enum { WAITING, RUNNING, FINISHED } state;
    bool succeeded;
    pthread_cond_t state_changed;
    TAILQ_ENTRY(member) link;
};
TAILQ_HEAD(member_list, member);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct member_list waiting = TAILQ_HEAD_INITIALIZER(waiting);
static bool has_leader;
static thread_local struct store_operation *current;

struct store_operation *group_commit_get_current()
{
    return current;
}

static void copy_error(struct member *member, const struct call_error *error)
{
    struct call *call = member->operation->call;
    member->succeeded = call_fail(call, error->kind, "%s", error->message);
    if (error->kind == ERROR_OUTCOME_UNKNOWN)
        write_tracker_record(call);
}

static bool run_member(struct member *member, const struct store_backend *backend,
                       struct store_operation *group)
{
    if (!backend->set_savepoint(group))
        return false;
    struct call *call = member->operation->call;
    call->error = member->initial_error;
    current = group;
    member->succeeded = member->body(call, member->context);
    current = nullptr;
    if (member->succeeded)
        call->error = member->initial_error;
    return group->call->error.kind == ERROR_NONE &&
           backend->release_savepoint(group, !member->succeeded);
}

static enum store_result run_members(struct member_list *members,
                                     const struct store_backend *backend,
                                     struct store_operation *group)
{
    struct member *member;
    TAILQ_FOREACH (member, members, link) {
        if (!run_member(member, backend, group)) {
            backend->rollback(group);
            return STORE_FAILED;
        }
    }
    enum store_result result = backend->commit(group);
    if (result != STORE_CONFLICT || clock_get_monotonic_ms() < group->deadline_ms)
        return result;
    backend->rollback(group);
    store_fail_locked(group->call);
    return STORE_FAILED;
}

/* Requires `lock`, and releases it while it works. The other members are taken only after the
 * transaction has begun, so that each waits for the backend's lock by its own deadline. */
static void commit_group(struct member *leader, const struct store_backend *backend)
{
    struct arena scratch = {};
    struct call group_call = {.arena = &scratch};
    struct store_operation group = {.call = &group_call,
                                    .deadline_ms = leader->operation->deadline_ms};
    struct member_list members = TAILQ_HEAD_INITIALIZER(members);
    struct member *member;
    has_leader = true;
    pthread_mutex_unlock(&lock);
    enum store_result result = backend->begin(&group) ? STORE_CONFLICT : STORE_FAILED;
    pthread_mutex_lock(&lock);
    if (result == STORE_FAILED)
        copy_error(leader, &group_call.error);
    else
        TAILQ_CONCAT(&members, &waiting, link);
    TAILQ_FOREACH (member, &members, link) {
        member->state = RUNNING;
        if (member->operation->deadline_ms > group.deadline_ms)
            group.deadline_ms = member->operation->deadline_ms;
    }
    pthread_mutex_unlock(&lock);
    while (result == STORE_CONFLICT)
        result = run_members(&members, backend, &group);
    pthread_mutex_lock(&lock);
    TAILQ_FOREACH (member, &members, link) {
        if (result == STORE_FAILED)
            copy_error(member, &group_call.error);
        member->state = FINISHED;
        pthread_cond_signal(&member->state_changed);
    }
    has_leader = false;
    arena_free(&scratch);
}

bool group_commit_run(const struct store_backend *backend, const struct store_operation *operation,
                      store_transaction_body *body, void *context)
{
    struct member *self = ARENA_NEW(operation->call->arena, struct member, 1);
    *self = (struct member){operation, body, context, operation->call->error,
                            .state_changed = PTHREAD_COND_INITIALIZER};
    struct timespec deadline = clock_get_deadline(CLOCK_MONOTONIC, store_get_timeout_ms(operation));
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&waiting, self, link);
    for (bool timed_out = false; self->state == WAITING && has_leader && !timed_out;)
        timed_out = pthread_cond_clockwait(&self->state_changed, &lock, CLOCK_MONOTONIC, &deadline);
    if (self->state == WAITING && has_leader)
        store_fail_locked(operation->call);
    else if (self->state == WAITING)
        commit_group(self, backend);
    while (self->state == RUNNING)
        pthread_cond_wait(&self->state_changed, &lock);
    if (self->state == WAITING)
        TAILQ_REMOVE(&waiting, self, link);
    if (!has_leader && !TAILQ_EMPTY(&waiting))
        pthread_cond_signal(&TAILQ_FIRST(&waiting)->state_changed);
    pthread_mutex_unlock(&lock);
    pthread_cond_destroy(&self->state_changed);
    return self->succeeded;
}

/* A batch runs on the calling thread, with a session to itself. Only reads that can share an HTTP/2
 * connection, or that find no session, are handed to the multiplexer thread. */
#include "net/transport.h"
#include "base/os/clock.h"
#include "base/os/thread.h"
#include "net/http.h"
#include "net/session_pool.h"
#include "net/transfer.h"
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/queue.h>

enum { CANCEL_CHECK_MS = 100 };

struct batch {
    struct call *call;
    struct exchange *exchanges;
    size_t count;
    struct transfer transfers[HTTP_MAX_PARALLEL];
    TAILQ_ENTRY(batch) link;
    sem_t finished; /* posted by the multiplexer */
};

TAILQ_HEAD(batch_list, batch);

/* Drives the batches of one session. */
struct event_loop {
    struct session *session;
    struct batch_list active, finished;
    int64_t next_check_ms;
};

static struct {
    pthread_mutex_t lock;
    struct batch_list queue;
    int wakeup_descriptor;
    bool is_started, needs_wakeup;
} multiplexer = {.lock = PTHREAD_MUTEX_INITIALIZER,
                 .queue = TAILQ_HEAD_INITIALIZER(multiplexer.queue),
                 .wakeup_descriptor = -1};

static void init_loop(struct event_loop *loop, struct session *session)
{
    *loop = (struct event_loop){.session = session,
                                .next_check_ms = clock_get_monotonic_ms() + CANCEL_CHECK_MS};
    TAILQ_INIT(&loop->active);
    TAILQ_INIT(&loop->finished);
}

static void fail_without_session(struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        batch->exchanges[i].transport_status = EXCHANGE_NO_DESCRIPTORS;
}

static void start_batch(struct event_loop *loop, struct batch *batch)
{
    TAILQ_INSERT_TAIL(&loop->active, batch, link);
    for (size_t i = 0; i < batch->count; i++)
        transfer_start(&batch->transfers[i], loop->session, batch->call, &batch->exchanges[i]);
}

/* Moves each finished batch to `loop->finished`. Returns the poll timeout for the others. */
static int collect_batches(struct event_loop *loop)
{
    int64_t now_ms = clock_get_monotonic_ms(), wait_ms = loop->next_check_ms - now_ms;
    for (struct batch *next = TAILQ_FIRST(&loop->active), *batch; (batch = next);) {
        next = TAILQ_NEXT(batch, link);
        bool is_active = false;
        for (size_t i = 0; i < batch->count; i++) {
            int64_t remaining_ms = transfer_check_deadline(&batch->transfers[i], now_ms);
            is_active |= remaining_ms > 0;
            wait_ms = remaining_ms > 0 && remaining_ms < wait_ms ? remaining_ms : wait_ms;
        }
        if (!is_active) {
            TAILQ_REMOVE(&loop->active, batch, link);
            TAILQ_INSERT_TAIL(&loop->finished, batch, link);
        }
    }
    return wait_ms > 0 ? (int)wait_ms : 0;
}

static bool is_check_due(const struct event_loop *loop)
{
    return clock_get_monotonic_ms() >= loop->next_check_ms;
}

static void stop_awaiting(struct event_loop *loop, const struct upstream *upstream)
{
    struct batch *batch;
    TAILQ_FOREACH (batch, &loop->active, link)
        for (size_t i = 0; i < batch->count; i++)
            transfer_stop_awaiting(&batch->transfers[i], upstream);
}

/* Does all the work that needs no waiting. Returns the timeout for the next session_poll. */
static int advance_batches(struct event_loop *loop, bool is_periodic)
{
    if (is_periodic)
        loop->next_check_ms = clock_get_monotonic_ms() + CANCEL_CHECK_MS;
    session_run_timers(loop->session);
    struct batch *batch;
    TAILQ_FOREACH (batch, &loop->active, link) {
        for (size_t i = 0; i < batch->count; i++) {
            transfer_service_stream(&batch->transfers[i], is_periodic);
            if (batch->transfers[i].has_learned_protocol)
                stop_awaiting(loop, batch->exchanges[i].upstream);
            batch->transfers[i].has_learned_protocol = false;
        }
    }
    transfer_collect_results(loop->session);
    return collect_batches(loop);
}

static void run_exclusively(struct session *session, struct batch *batch)
{
    struct event_loop loop;
    init_loop(&loop, session);
    start_batch(&loop, batch);
    for (int wait_ms = advance_batches(&loop, false); !TAILQ_EMPTY(&loop.active);) {
        session_poll(session, -1, wait_ms);
        bool is_periodic = is_check_due(&loop);
        if (is_periodic)
            call_poll_disconnect(batch->call);
        wait_ms = advance_batches(&loop, is_periodic);
    }
    batch->link = (typeof(batch->link)){}; /* it points into `loop` */
    session_pool_release(session);
}

static void notify_finished_batches(struct event_loop *loop)
{
    for (struct batch *batch; (batch = TAILQ_FIRST(&loop->finished));) {
        TAILQ_REMOVE(&loop->finished, batch, link);
        sem_post(&batch->finished);
    }
}

static void start_queued_batches(struct event_loop *loop)
{
    struct batch_list queue = TAILQ_HEAD_INITIALIZER(queue);
    pthread_mutex_lock(&multiplexer.lock);
    TAILQ_CONCAT(&queue, &multiplexer.queue, link);
    multiplexer.needs_wakeup = false;
    pthread_mutex_unlock(&multiplexer.lock);
    for (struct batch *batch; (batch = TAILQ_FIRST(&queue));) {
        TAILQ_REMOVE(&queue, batch, link);
        if (loop->session ||
            (loop->session = session_pool_acquire(exchange_is_https(batch->exchanges), false))) {
            start_batch(loop, batch);
        } else {
            fail_without_session(batch);
            TAILQ_INSERT_TAIL(&loop->finished, batch, link);
        }
    }
}

/* Returns false if a batch is queued. Otherwise the next one writes to `wakeup_descriptor`. */
static bool prepare_to_sleep()
{
    pthread_mutex_lock(&multiplexer.lock);
    bool can_sleep = multiplexer.needs_wakeup = TAILQ_EMPTY(&multiplexer.queue);
    pthread_mutex_unlock(&multiplexer.lock);
    return can_sleep;
}

static void *run_multiplexer_thread(void *)
{
    struct event_loop loop;
    for (init_loop(&loop, nullptr);;) {
        start_queued_batches(&loop);
        int wait_ms = loop.session ? advance_batches(&loop, is_check_due(&loop)) : 0;
        /* Before the callers resume, so that a write that follows finds these connections. */
        if (loop.session && TAILQ_EMPTY(&loop.active)) {
            session_pool_release(loop.session);
            loop.session = nullptr;
        }
        notify_finished_batches(&loop);
        bool can_sleep = prepare_to_sleep();
        if (loop.session)
            session_poll(loop.session, multiplexer.wakeup_descriptor, can_sleep ? wait_ms : 0);
        else if (can_sleep)
            eventfd_read(multiplexer.wakeup_descriptor, &(eventfd_t){});
    }
    return nullptr;
}

/* Returns false if the multiplexer cannot be started. */
static bool enqueue_batch(struct batch *batch)
{
    pthread_mutex_lock(&multiplexer.lock);
    if (multiplexer.wakeup_descriptor < 0)
        multiplexer.wakeup_descriptor = eventfd(0, EFD_CLOEXEC);
    if (!multiplexer.is_started && multiplexer.wakeup_descriptor >= 0) {
        static pthread_t thread;
        multiplexer.is_started = thread_start(&thread, run_multiplexer_thread, nullptr);
    }
    bool is_queued = multiplexer.is_started, needs_wakeup = multiplexer.needs_wakeup;
    if (is_queued)
        TAILQ_INSERT_TAIL(&multiplexer.queue, batch, link);
    multiplexer.needs_wakeup = false;
    pthread_mutex_unlock(&multiplexer.lock);
    if (needs_wakeup)
        eventfd_write(multiplexer.wakeup_descriptor, 1);
    return is_queued;
}

/* Returns false if the multiplexer cannot be started. */
static bool run_multiplexed(struct batch *batch)
{
    sem_init(&batch->finished, false, 0);
    bool is_queued = enqueue_batch(batch);
    while (is_queued) {
        struct timespec deadline = clock_get_deadline(CLOCK_REALTIME, CANCEL_CHECK_MS);
        if (sem_timedwait(&batch->finished, &deadline) == 0)
            break;
        call_poll_disconnect(batch->call);
    }
    sem_destroy(&batch->finished);
    return is_queued;
}

/* A write never shares its connection with another call. A GOAWAY that another call's request
 * causes would refuse its stream, and libcurl does not distinguish that from a lost response. */
void transport_run(struct call *call, struct exchange *exchanges, size_t count)
{
    struct batch batch = {.call = call, .exchanges = exchanges, .count = count};
    bool has_write = false, can_multiplex = false;
    for (size_t i = 0; i < count; i++) {
        has_write |= exchanges[i].is_write;
        can_multiplex |= exchange_can_multiplex(&exchanges[i]);
    }
    struct session *session = has_write || !can_multiplex
                                  ? session_pool_acquire(exchange_is_https(exchanges), !has_write)
                                  : nullptr;
    if (session) {
        if (has_write)
            session_close_stale_connections(session);
        run_exclusively(session, &batch);
    } else if (has_write || !run_multiplexed(&batch)) {
        fail_without_session(&batch);
    }
}

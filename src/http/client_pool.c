#include "http/client_pool.h"
#include "base/budget.h"
#include "base/os/clock.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    HEAD_TIMEOUT_MS = 10000,
    CLOSE_TIMEOUT_MS = 10000,
    /* A worker waits this long for a client that sends requests back to back. That saves a context
     * switch, as epoll wakes more workers than it has events for. */
    LINGER_MS = 20,
    MIN_IDLE_WORKERS_TO_LINGER = 16,
    MAX_ACCEPT_COUNT = 32, /* for each wakeup */
    DISCARD_BYTES = 1 << 20,
    /* For upstream connections and files. At most half of RLIMIT_NOFILE. */
    RESERVED_DESCRIPTOR_COUNT = 1024,
};

/* The lock order is `pool.lock`, then a client's. */
static struct {
    pthread_mutex_t lock;
    TAILQ_HEAD(, client) clients; /* oldest first */
    unsigned count, capacity;
    atomic_uint closing_count, idle_worker_count;
    atomic_bool is_accept_paused;
    atomic_int listener;
    int epoll, timer;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .clients = TAILQ_HEAD_INITIALIZER(pool.clients),
          .listener = -1};

/* Every event is one-shot, so that exactly one worker handles it. */
static bool arm_event(int operation, int descriptor, void *source)
{
    struct epoll_event event = {EPOLLIN | EPOLLRDHUP | EPOLLONESHOT, {.ptr = source}};
    return epoll_ctl(pool.epoll, operation, descriptor, &event) == 0;
}

bool client_pool_start(int listener)
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_NOFILE, &limit);
    unsigned descriptor_count = limit.rlim_cur < INT32_MAX ? (unsigned)limit.rlim_cur : INT32_MAX;
    pool.capacity = descriptor_count > 2 * RESERVED_DESCRIPTOR_COUNT
                        ? descriptor_count - RESERVED_DESCRIPTOR_COUNT
                        : descriptor_count / 2;
    pool.epoll = epoll_create1(EPOLL_CLOEXEC);
    pool.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    pool.listener = listener;
    /* Accepted sockets inherit both options. */
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(listener, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    struct itimerspec every_second = {.it_interval.tv_sec = 1, .it_value.tv_sec = 1};
    return fcntl(listener, F_SETFL, O_NONBLOCK) == 0 &&
           timerfd_settime(pool.timer, 0, &every_second, nullptr) == 0 &&
           arm_event(EPOLL_CTL_ADD, pool.timer, &pool.timer) &&
           arm_event(EPOLL_CTL_ADD, listener, (void *)&pool.listener);
}

void client_pool_stop_listening()
{
    if (pool.listener >= 0)
        shutdown(pool.listener, SHUT_RD);
}

unsigned client_pool_get_capacity()
{
    return pool.capacity;
}

unsigned client_pool_get_closing_count()
{
    return pool.closing_count;
}

static void free_partial_head(struct client *client)
{
    budget_release(client->partial_head_bytes);
    free(client->partial_head);
    client->partial_head = nullptr;
    client->partial_head_bytes = 0;
}

void client_close(struct client *client)
{
    pthread_mutex_lock(&pool.lock);
    TAILQ_REMOVE(&pool.clients, client, link);
    pool.count--;
    pthread_mutex_unlock(&pool.lock);
    close(client->socket.descriptor);
    pool.closing_count -= client->is_closing;
    free_partial_head(client);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

static void wait_for_input(struct client *client, int operation)
{
    pthread_mutex_lock(&client->lock);
    bool is_parked = client->is_parked =
        !client->is_expired && arm_event(operation, client->socket.descriptor, client);
    pthread_mutex_unlock(&client->lock);
    if (!is_parked)
        client_close(client);
}

static void wait_for_head(struct client *client, struct span partial_head)
{
    if (partial_head.len) {
        if (!budget_acquire(partial_head.len)) {
            client_close(client);
            return;
        }
        client->partial_head = alloc_or_abort(partial_head.len);
        client->partial_head_bytes = partial_head.len;
        memcpy(client->partial_head, partial_head.data, partial_head.len);
    }
    wait_for_input(client, EPOLL_CTL_MOD);
}

void client_park(struct client *client, struct span partial_head)
{
    client->deadline =
        clock_get_monotonic_ms() + (partial_head.len ? HEAD_TIMEOUT_MS : KEEP_ALIVE_S * 1000);
    wait_for_head(client, partial_head);
}

void client_close_gracefully(struct client *client)
{
    shutdown(client->socket.descriptor, SHUT_WR);
    client->is_closing = true;
    pool.closing_count++;
    client->deadline = clock_get_monotonic_ms() + CLOSE_TIMEOUT_MS;
    wait_for_input(client, EPOLL_CTL_MOD);
}

/* Expires up to `max_count` parked clients whose deadline is before `time`, oldest first. A worker
 * may have a client's event already, so this only causes an event, whose handler closes it. */
static void expire_clients(int64_t time, unsigned max_count)
{
    pthread_mutex_lock(&pool.lock);
    for (struct client *client = TAILQ_FIRST(&pool.clients); client && max_count;
         client = TAILQ_NEXT(client, link)) {
        pthread_mutex_lock(&client->lock);
        if (client->is_parked && !client->is_expired && client->deadline < time) {
            client->is_expired = true;
            shutdown(client->socket.descriptor, SHUT_RD);
            max_count--;
        }
        pthread_mutex_unlock(&client->lock);
    }
    pthread_mutex_unlock(&pool.lock);
}

static void add_client(int descriptor)
{
    struct client *client = alloc_or_abort(sizeof *client);
    *client = (struct client){.socket.descriptor = descriptor,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .deadline = clock_get_monotonic_ms() + KEEP_ALIVE_S * 1000LL};
    pthread_mutex_lock(&pool.lock);
    TAILQ_INSERT_TAIL(&pool.clients, client, link);
    bool is_full = ++pool.count > pool.capacity;
    pthread_mutex_unlock(&pool.lock);
    if (is_full)
        expire_clients(INT64_MAX, 1);
    wait_for_input(client, EPOLL_CTL_ADD);
}

static void accept_clients()
{
    for (int i = 0; i < MAX_ACCEPT_COUNT; i++) {
        int descriptor = accept4(pool.listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (descriptor >= 0) {
            add_client(descriptor);
        } else if (errno == EAGAIN) {
            break;
        } else if (errno != ECONNABORTED) {
            /* The listener is shut down, or a resource is exhausted. The timer retries. */
            if (errno == EMFILE || errno == ENFILE)
                expire_clients(INT64_MAX, MAX_ACCEPT_COUNT);
            pool.is_accept_paused = true;
            return;
        }
    }
    arm_event(EPOLL_CTL_MOD, pool.listener, (void *)&pool.listener);
}

static void handle_timer()
{
    uint64_t tick_count;
    if (read(pool.timer, &tick_count, sizeof tick_count) > 0)
        expire_clients(clock_get_monotonic_ms(), UINT32_MAX);
    if (atomic_exchange(&pool.is_accept_paused, false))
        arm_event(EPOLL_CTL_MOD, pool.listener, (void *)&pool.listener);
    arm_event(EPOLL_CTL_MOD, pool.timer, &pool.timer);
}

static void discard_input(struct client *client)
{
    ssize_t count =
        recvfrom(client->socket.descriptor, nullptr, DISCARD_BYTES, MSG_TRUNC, nullptr, nullptr);
    if (count > 0 || (count < 0 && errno == EAGAIN))
        wait_for_input(client, EPOLL_CTL_MOD);
    else
        client_close(client);
}

/* Returns whether `head` can be accepted or rejected without more input. */
static bool can_parse_head(struct span head)
{
    if (head.len == MAX_HEAD_BYTES || memmem(head.data, head.len, "\n\r\n", 3) ||
        memmem(head.data, head.len, "\n\n", 2))
        return true;
    for (size_t i = 0; i < head.len; i++)
        if (iscntrl((unsigned char)head.data[i]) && !isspace((unsigned char)head.data[i]))
            return true;
    return false;
}

/* Returns the number of bytes written to `bytes`, or 0 if it parked or closed `client`. */
static size_t read_head(struct client *client, char bytes[MAX_HEAD_BYTES])
{
    size_t previous_count = client->partial_head_bytes;
    if (previous_count) {
        memcpy(bytes, client->partial_head, previous_count);
        free_partial_head(client);
    }
    ssize_t count = recvfrom(client->socket.descriptor, bytes + previous_count,
                             MAX_HEAD_BYTES - previous_count, 0, nullptr, nullptr);
    if (count == 0 || (count < 0 && errno != EAGAIN)) {
        client_close(client);
        return 0;
    }
    struct span head = {bytes, previous_count + (count > 0 ? (size_t)count : 0)};
    if (can_parse_head(head))
        return head.len;
    if (previous_count)
        wait_for_head(client, head);
    else
        client_park(client, head);
    return 0;
}

/* Returns whether `client`, whose response has just been sent, has input within LINGER_MS. */
static bool linger(struct client *client)
{
    client->response_time = clock_get_monotonic_ms();
    struct pollfd entry = {.fd = client->socket.descriptor, .events = POLLIN | POLLRDHUP};
    if (!client->is_busy || pool.idle_worker_count < MIN_IDLE_WORKERS_TO_LINGER ||
        poll(&entry, 1, LINGER_MS) != 1)
        return false;
    client->socket.connected_time = entry.revents == POLLIN ? clock_get_monotonic_ms() : 0;
    return true;
}

/* Handles one event. Returns its client, which is no longer parked, or nullptr if it has none. */
static struct client *wait_for_event()
{
    struct epoll_event event = {};
    pool.idle_worker_count++;
    epoll_wait(pool.epoll, &event, 1, -1);
    pool.idle_worker_count--;
    if (event.data.ptr == &pool.listener) {
        accept_clients();
        return nullptr;
    }
    if (event.data.ptr == &pool.timer) {
        handle_timer();
        return nullptr;
    }
    struct client *client = event.data.ptr;
    if (!client)
        return nullptr;
    pthread_mutex_lock(&client->lock);
    client->is_parked = false;
    pthread_mutex_unlock(&client->lock);
    int64_t now = clock_get_monotonic_ms();
    client->is_busy = now - client->response_time < LINGER_MS;
    client->socket.connected_time = event.events == EPOLLIN ? now : 0;
    return client;
}

struct client *client_pool_acquire(struct client *previous, char bytes[MAX_HEAD_BYTES],
                                   size_t *byte_count)
{
    struct client *client = previous && linger(previous) ? previous : nullptr;
    if (previous && !client)
        client_park(previous, (struct span){});
    for (;; client = wait_for_event()) {
        if (client && client->is_closing)
            discard_input(client);
        else if (client && (*byte_count = read_head(client, bytes)))
            return client;
    }
}

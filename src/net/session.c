#include "net/session.h"
#include "base/allocator.h"
#include "base/os/clock.h"
#include "core/settings.h"
#include "net/http.h"
#include "net/tls.h"
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CONNECT_TIMEOUT_MS = 10000,
    MAX_IDLE_CONNECTIONS = 2 * HTTP_MAX_PARALLEL,
    MAX_CONNECTION_IDLE_S = 3600,
    /* TCP keep-alive preserves a NAT's mapping, and detects a peer that has disappeared. */
    TCP_KEEP_ALIVE_S = 15,
    UNACKNOWLEDGED_TIMEOUT_MS = 25000,
    RECEIVE_BUFFER_BYTES = 64 << 10,
    MAX_STACK_POLL_COUNT = 32,
};

/* libcurl closes a socket that failed to connect without calling close_socket. So an entry may
 * outlive its socket, and `descriptor` may then be another thread's file. */
struct session_connection {
    int descriptor;
    ino_t inode;
    int64_t idle_deadline_ms; /* 0 if the server announced none */
};

/* Appends an element to the heap `array`, which doubles, and evaluates to it as an lvalue. */
#define PUSH(array, count)                                                                         \
    (*((array) = (count) & ((count) - 1)                                                           \
                     ? (array)                                                                     \
                     : realloc_or_abort(array, (2 * (count) + 2) * sizeof *(array)),               \
       &(array)[(count)++]))

static int on_socket_interest(CURL *, curl_socket_t descriptor, int interest, void *context, void *)
{
    struct session *session = context;
    for (size_t i = 0; i < session->watched_count; i++)
        if (session->watched[i].fd == descriptor)
            session->watched[i] = session->watched[--session->watched_count];
    if (interest != CURL_POLL_REMOVE) {
        short events = (short)((interest & CURL_POLL_IN ? POLLIN : 0) |
                               (interest & CURL_POLL_OUT ? POLLOUT : 0));
        PUSH(session->watched, session->watched_count) =
            (struct pollfd){.fd = descriptor, .events = events};
    }
    return 0;
}

static struct session_connection *find_connection(struct session *session, int descriptor)
{
    for (size_t i = 0; i < session->connection_count; i++)
        if (session->connections[i].descriptor == descriptor)
            return &session->connections[i];
    return nullptr;
}

static void remove_connection(struct session *session, int descriptor)
{
    struct session_connection *connection = find_connection(session, descriptor);
    if (connection)
        *connection = session->connections[--session->connection_count];
}

/* Returns 0 if `descriptor` is not an open socket. */
static ino_t get_socket_inode(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static curl_socket_t open_socket(void *context, curlsocktype, struct curl_sockaddr *address)
{
    struct session *session = context;
    int descriptor = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    session->has_descriptor_shortage = descriptor < 0 && (errno == EMFILE || errno == ENFILE);
    if (descriptor < 0)
        return CURL_SOCKET_BAD;
    setsockopt(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){UNACKNOWLEDGED_TIMEOUT_MS},
               sizeof(int));
    remove_connection(session, descriptor);
    PUSH(session->connections, session->connection_count) = (struct session_connection){
        .descriptor = descriptor, .inode = get_socket_inode(descriptor)};
    return descriptor;
}

static int close_socket(void *context, curl_socket_t descriptor)
{
    remove_connection(context, descriptor);
    return close(descriptor);
}

struct session *session_create(long max_connection_count)
{
    CURLM *multi = curl_multi_init();
    if (!multi)
        return nullptr;
    struct session *session = alloc_or_abort(sizeof *session);
    session->multi = multi;
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)MAX_IDLE_CONNECTIONS);
    curl_multi_setopt(multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, max_connection_count);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket_interest);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, session);
    return session;
}

void session_destroy(struct session *session)
{
    for (size_t i = 0; i < session->idle_handle_count; i++)
        curl_easy_cleanup(session->idle_handles[i]);
    curl_multi_cleanup(session->multi);
    free(session->idle_handles);
    free(session->connections);
    free(session->watched);
    free(session);
}

CURL *session_acquire_handle(struct session *session)
{
    if (session->idle_handle_count)
        return session->idle_handles[--session->idle_handle_count];
    CURL *handle = curl_easy_init();
    if (!handle)
        return nullptr;
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(handle, CURLOPT_PROXY, settings.proxy ? settings.proxy : "");
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "solua/" SOLUA_VERSION);
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(handle, CURLOPT_MAXAGE_CONN, (long)MAX_CONNECTION_IDLE_S);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, (long)TCP_KEEP_ALIVE_S);
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPINTVL, (long)TCP_KEEP_ALIVE_S);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, session);
    curl_easy_setopt(handle, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(handle, CURLOPT_CLOSESOCKETDATA, session);
    /* Without QUICK_EXIT, aborting a request blocks until its DNS lookup finishes. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    tls_configure_handle(handle);
    return handle;
}

void session_release_handle(struct session *session, CURL *handle)
{
    curl_multi_remove_handle(session->multi, handle);
    PUSH(session->idle_handles, session->idle_handle_count) = handle;
}

void session_set_idle_deadline(struct session *session, CURL *handle, int64_t deadline_ms)
{
    curl_socket_t descriptor = CURL_SOCKET_BAD;
    curl_easy_getinfo(handle, CURLINFO_ACTIVESOCKET, &descriptor);
    struct session_connection *connection = find_connection(session, descriptor);
    if (connection)
        connection->idle_deadline_ms = deadline_ms;
}

/* libcurl reuses a socket that has unread input, such as a TLS close_notify or a GOAWAY that
 * follows another frame. It discards one only if a read returns end of file. */
void session_close_stale_connections(struct session *session)
{
    int64_t now_ms = clock_get_monotonic_ms();
    for (size_t i = session->connection_count; i--;) {
        const struct session_connection *connection = &session->connections[i];
        int descriptor = connection->descriptor;
        bool is_expired = connection->idle_deadline_ms && now_ms >= connection->idle_deadline_ms;
        if (!is_expired && poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 0) == 0)
            continue;
        if (get_socket_inode(descriptor) != connection->inode) {
            remove_connection(session, descriptor);
            continue;
        }
        shutdown(descriptor, SHUT_RDWR);
        for (char bytes[4096]; read(descriptor, bytes, sizeof bytes) > 0;)
            continue;
    }
}

/* Returns the time until libcurl's next timer, or `max_ms` if that is sooner. */
static int get_timer_delay_ms(struct session *session, int max_ms)
{
    long delay_ms = -1;
    curl_multi_timeout(session->multi, &delay_ms);
    return delay_ms >= 0 && delay_ms < max_ms ? (int)delay_ms : max_ms;
}

void session_run_timers(struct session *session)
{
    int running_count;
    if (get_timer_delay_ms(session, 1) == 0)
        curl_multi_socket_action(session->multi, CURL_SOCKET_TIMEOUT, 0, &running_count);
}

/* Polls a copy of `watched`, which each action may change. libcurl ignores a stale event. */
void session_poll(struct session *session, int wakeup_descriptor, int timeout_ms)
{
    size_t count = session->watched_count;
    struct pollfd stack_entries[MAX_STACK_POLL_COUNT + 1];
    struct pollfd *entries = count <= MAX_STACK_POLL_COUNT
                                 ? stack_entries
                                 : alloc_or_abort((count + 1) * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = session->watched[i];
    entries[count] = (struct pollfd){.fd = wakeup_descriptor, .events = POLLIN};
    poll(entries, count + 1, get_timer_delay_ms(session, timeout_ms));
    if (entries[count].revents)
        eventfd_read(wakeup_descriptor, &(eventfd_t){});
    for (size_t i = 0; i < count; i++) {
        int running_count, events = entries[i].revents;
        int mask = (events & (POLLIN | POLLHUP | POLLERR) ? CURL_CSELECT_IN : 0) |
                   (events & POLLOUT ? CURL_CSELECT_OUT : 0);
        if (mask)
            curl_multi_socket_action(session->multi, entries[i].fd, mask, &running_count);
    }
    if (entries != stack_entries)
        free(entries);
}

/* A client that closes and one that half-closes both send FIN. They differ only in their reaction
 * to data: RST or ACK. So a FIN directly after the request is followed up with one-byte probes,
 * taken from CONTINUE_RESPONSE. Its first bytes are those of every response, so the client usually
 * sees nothing extra; otherwise it sees an interim response, which HTTP/1.1 clients must skip. */
#include "http/socket.h"
#include "base/os/clock.h"
#include "core/fair_share.h"
#include "core/settings.h"
#include <errno.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

#define STATUS_PREFIX "HTTP/1.1 "
#define CONTINUE_RESPONSE STATUS_PREFIX "100 Continue\r\n\r\n"

enum {
    PREFIX_BYTES = sizeof STATUS_PREFIX - 1,
    CONTINUE_BYTES = sizeof CONTINUE_RESPONSE - 1,
    POLL_INTERVAL_MS = 100,
    STALL_TIMEOUT_MS = 10000, /* without progress on a body or a response */
    /* Limits on the time that one response waits for its client to read. */
    RESPONSE_TIMEOUT_MS = 30000,
    SHUTDOWN_TIMEOUT_MS = 5000,
    /* A later FIN counts as a disconnect, as a TCP proxy would acknowledge the probe. */
    MAX_HALF_CLOSE_DELAY_MS = 200,
    PROBE_INTERVAL_MS = 250,
    PROBE_TIMEOUT_MS = 2000,
};

static _Atomic int64_t shutdown_time; /* 0 until socket_begin_shutdown */

void socket_begin_shutdown()
{
    shutdown_time = clock_get_monotonic_ms();
}

void socket_begin_request(struct client_socket *socket, bool is_http_1_1)
{
    socket->request = (typeof(socket->request)){.start_time = clock_get_monotonic_ms(),
                                                .allows_interim_response = is_http_1_1};
}

static bool has_read_timed_out(const struct client_socket *socket, int64_t deadline)
{
    int64_t now = clock_get_monotonic_ms(), shutdown = shutdown_time;
    return now > deadline || (shutdown && now > shutdown + SHUTDOWN_TIMEOUT_MS &&
                              now > socket->request.start_time + SHUTDOWN_TIMEOUT_MS);
}

/* Returns the events that occurred among `events`, POLLERR and POLLHUP. */
static int poll_socket(const struct client_socket *socket, short events, int timeout_ms)
{
    struct pollfd entry = {.fd = socket->descriptor, .events = events};
    int count;
    do
        count = poll(&entry, 1, timeout_ms);
    while (count < 0 && errno == EINTR);
    return entry.revents;
}

ssize_t socket_read(struct client_socket *socket, char *bytes, size_t len, int64_t deadline)
{
    int64_t stall_deadline = clock_get_monotonic_ms() + STALL_TIMEOUT_MS;
    while (!socket->has_read_failed &&
           !has_read_timed_out(socket, deadline < stall_deadline ? deadline : stall_deadline)) {
        ssize_t count = recvfrom(socket->descriptor, bytes, len, 0, nullptr, nullptr);
        if (count >= 0 || errno != EAGAIN)
            return count;
        poll_socket(socket, POLLIN, POLL_INTERVAL_MS);
    }
    socket->has_read_failed = true;
    return -1;
}

bool socket_try_write(struct client_socket *socket, struct span bytes)
{
    return send(socket->descriptor, bytes.data, bytes.len, MSG_DONTWAIT) == (ssize_t)bytes.len;
}

/* Returns false if the response has timed out. `progress_time` is that of the last send. */
static bool wait_until_writable(struct client_socket *socket, int64_t progress_time)
{
    int64_t start_time = clock_get_monotonic_ms();
    poll_socket(socket, POLLOUT, POLL_INTERVAL_MS);
    int64_t now = clock_get_monotonic_ms();
    socket->request.blocked_ms += now - start_time;
    socket->request.blocked_in_shutdown_ms += shutdown_time ? now - start_time : 0;
    return now - progress_time < STALL_TIMEOUT_MS &&
           socket->request.blocked_ms < RESPONSE_TIMEOUT_MS &&
           socket->request.blocked_in_shutdown_ms < SHUTDOWN_TIMEOUT_MS;
}

/* A response that has no worker slot, such as a public page, needs one before it may block. All
 * those count as one caller, so that clients that do not read cannot occupy every worker. */
static bool send_all(struct client_socket *socket, struct span bytes)
{
    bool had_slot = fair_share_is_counted();
    for (int64_t progress_time = 0; bytes.len && !socket->has_write_failed;) {
        ssize_t count = send(socket->descriptor, bytes.data, bytes.len, MSG_DONTWAIT);
        if (count >= 0) {
            bytes = span_skip(bytes, (size_t)count);
            progress_time = 0;
        } else if (errno == EAGAIN) {
            progress_time = progress_time ? progress_time : clock_get_monotonic_ms();
            bool has_slot =
                fair_share_is_counted() || fair_share_acquire("", (unsigned)settings.workers);
            socket->has_write_failed = !has_slot || !wait_until_writable(socket, progress_time);
        } else {
            socket->has_write_failed = true;
        }
    }
    if (!had_slot)
        fair_share_release();
    return !socket->has_write_failed;
}

void socket_send_continue(struct client_socket *socket)
{
    send_all(socket, SPAN(CONTINUE_RESPONSE));
}

bool socket_write_response(struct client_socket *socket, struct span bytes)
{
    if (bytes.len && !socket->request.has_response_started) {
        size_t sent_count = socket->request.probe_count % CONTINUE_BYTES;
        socket->request.has_response_started = true;
        if (sent_count <= PREFIX_BYTES)
            bytes = span_skip(bytes, sent_count);
        else
            send_all(socket, span_skip(SPAN(CONTINUE_RESPONSE), sent_count));
    }
    return send_all(socket, bytes);
}

static bool is_fin_directly_after_data(const struct client_socket *socket)
{
    struct tcp_info info = {};
    getsockopt(socket->descriptor, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    /* Both are ages in milliseconds. A FIN carries an ACK and no data. */
    return (int64_t)info.tcpi_last_data_recv - info.tcpi_last_ack_recv <= MAX_HALF_CLOSE_DELAY_MS;
}

static bool send_probe(struct client_socket *socket)
{
    if (socket->request.has_response_started)
        return send_all(socket, SPAN(":\n\n")); /* a comment in an event stream */
    if (socket->request.probe_count == PREFIX_BYTES && !socket->request.allows_interim_response)
        return true;
    size_t index = socket->request.probe_count++ % CONTINUE_BYTES;
    return send_all(socket, (struct span){&CONTINUE_RESPONSE[index], 1});
}

static bool wait_for_ack(const struct client_socket *socket)
{
    int64_t deadline = clock_get_monotonic_ms() + PROBE_TIMEOUT_MS;
    for (int unacknowledged_count;
         ioctl(socket->descriptor, SIOCOUTQ, &unacknowledged_count) == 0;) {
        if (poll_socket(socket, 0, unacknowledged_count ? 1 : 0) ||
            clock_get_monotonic_ms() > deadline)
            return false;
        if (!unacknowledged_count)
            return true;
    }
    return false;
}

static bool detect_disconnect(struct client_socket *socket)
{
    if (socket->connected_time == clock_get_monotonic_ms())
        return false;
    int events = poll_socket(socket, POLLRDHUP, 0);
    if (events != POLLRDHUP)
        return events != 0;
    if (!socket->is_half_closed && !(socket->is_half_closed = is_fin_directly_after_data(socket)))
        return true;
    int64_t probe_time = socket->request.probe_time;
    if (probe_time && clock_get_monotonic_ms() - probe_time < PROBE_INTERVAL_MS)
        return false;
    socket->request.probe_time = clock_get_monotonic_ms();
    return !send_probe(socket) || !wait_for_ack(socket);
}

bool socket_is_disconnected(struct client_socket *socket)
{
    socket->is_disconnected =
        socket->is_disconnected || socket->has_write_failed || detect_disconnect(socket);
    return socket->is_disconnected;
}

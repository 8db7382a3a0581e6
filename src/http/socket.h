/* An HTTP client's socket: I/O timeouts and disconnect detection. Each belongs to one thread. */
#pragma once
#include "base/arena.h"
#include <sys/types.h>

struct client_socket {
    int descriptor;
    bool is_half_closed; /* the client sent FIN directly after its request */
    bool is_disconnected;
    bool has_read_failed, has_write_failed;
    int64_t connected_time; /* when an event last showed that the client had not closed, or 0 */

    /* Reset for each request. Times are on clock_get_monotonic_ms. */
    struct {
        int64_t start_time, probe_time;
        int64_t blocked_ms, blocked_in_shutdown_ms; /* spent waiting for the client to read */
        size_t probe_count;
        bool allows_interim_response, has_response_started;
    } request;
};

void socket_begin_request(struct client_socket *socket, bool is_http_1_1);
/* Reads part of a request body, as recv does. Fails, then and afterwards, if the client stalls or
 * `deadline` or the shutdown timeout has passed. */
ssize_t socket_read(struct client_socket *socket, char *bytes, size_t len, int64_t deadline);
/* Returns false unless all `bytes` could be sent without blocking. */
bool socket_try_write(struct client_socket *socket, struct span bytes);

/* These implement the connection_* functions of http/civetweb.h. */
void socket_send_continue(struct client_socket *socket);
bool socket_write_response(struct client_socket *socket, struct span bytes);
bool socket_is_disconnected(struct client_socket *socket);

/* Limits every body and response, current or future, to the shutdown timeout. From any thread. */
void socket_begin_shutdown();

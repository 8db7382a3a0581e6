/* The listener and every client connection. One pool for each process; safe from any thread.
 *
 * A client belongs to a worker only from a complete request head until its response. At all other
 * times it is parked in one epoll set, on which the idle workers wait. epoll wakes them in LIFO
 * order, so only the stacks of as many workers as run concurrently become resident. */
#pragma once
#include "http/socket.h"
#include <pthread.h>
#include <sys/queue.h>

enum {
    MAX_HEAD_BYTES = 16 << 10,
    /* Above the idle timeouts of common proxies and clients, so that they close first. */
    KEEP_ALIVE_S = 120,
};

struct client {
    struct client_socket socket;

    /* Private to client_pool.c. */
    pthread_mutex_t lock;
    bool is_parked, is_expired, is_closing;
    bool is_busy; /* its latest request directly followed a response */
    int64_t deadline, response_time;
    char *partial_head;
    size_t partial_head_bytes;
    TAILQ_ENTRY(client) link;
};

/* Accepts connections from `listener`, which the pool then owns. Returns false on failure. */
[[nodiscard]] bool client_pool_start(int listener);
/* Rejects new connections. Does nothing if the pool never started. */
void client_pool_stop_listening();
/* Returns the number of connections above which the oldest parked ones are closed. */
unsigned client_pool_get_capacity();
/* Returns the number of clients in client_close_gracefully. */
unsigned client_pool_get_closing_count();

/* Blocks until a client has sent a request head, and returns it. Writes the bytes received so far
 * to `bytes`, and their count to `*byte_count`. The head is complete, invalid or too long.
 * `previous` is the client that the caller has just served and no longer owns, or nullptr. */
struct client *client_pool_acquire(struct client *previous, char bytes[MAX_HEAD_BYTES],
                                   size_t *byte_count);

/* Each of these ends the calling thread's ownership of `client`. */

/* Waits for the next request, of which `partial_head` has been read already. */
void client_park(struct client *client, struct span partial_head);
void client_close(struct client *client);
/* Discards input until the client closes, as closing with unread input sends an RST that can
 * destroy the response. */
void client_close_gracefully(struct client *client);

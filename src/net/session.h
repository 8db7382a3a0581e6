/* A libcurl multi handle, with its easy handles and connections. One thread uses it at a time. */
#pragma once
#include <curl/curl.h>
#include <stdint.h>

struct session {
    CURLM *multi;
    bool is_tls;                  /* set by the pool */
    bool has_descriptor_shortage; /* the latest socket() failed with EMFILE or ENFILE */

    /* Private to session.c. */
    struct pollfd *watched;
    struct session_connection *connections;
    CURL **idle_handles;
    size_t watched_count, connection_count, idle_handle_count;
};

/* Returns nullptr if libcurl cannot create a multi handle. Requests beyond `max_connection_count`
 * wait for a connection. */
struct session *session_create(long max_connection_count);
void session_destroy(struct session *session);

/* Returns an easy handle with the fixed options set, or nullptr if libcurl cannot create it. */
CURL *session_acquire_handle(struct session *session);
/* Removes `handle` from the multi handle, and retains it for reuse. */
void session_release_handle(struct session *session, CURL *handle);

/* Records that the server will close the connection of the finished `handle` at `deadline_ms`. */
void session_set_idle_deadline(struct session *session, CURL *handle, int64_t deadline_ms);
/* Closes each connection that its server has closed or is about to, so that no request is sent on
 * it. `session` must have no transfer in progress. */
void session_close_stale_connections(struct session *session);

/* Advances the transfers that need no socket event, such as those just added. */
void session_run_timers(struct session *session);
/* Waits for a socket event, a timer or `timeout_ms`, and advances the transfers that had an event.
 * Input on the eventfd `wakeup_descriptor`, which may be -1, also ends the wait and is consumed. */
void session_poll(struct session *session, int wakeup_descriptor, int timeout_ms);

/* The interface to civetweb, with every workaround for it. One server for each process.
 *
 * A request belongs to one worker thread. The connection_* functions act on the calling
 * worker's connection, and are valid only inside `on_request`. */
#pragma once
#include "http/client_pool.h"

struct civetweb_options {
    const char *address;
    unsigned port; /* 0 selects a free port */
    unsigned thread_count;
    bool (*on_request)(); /* returns whether it read the entire body */
};

/* Returns false if it cannot listen. Exits the process if a workaround has no effect. */
[[nodiscard]] bool civetweb_start(struct arena *arena, const struct civetweb_options *options);
/* Valid before the first request is handled. */
unsigned civetweb_get_port();

const char *civetweb_get_status_text(int status);
const char *civetweb_decode_url(struct arena *arena, struct span text);

struct request_head {
    const char *method;
    const char *path, *query; /* not decoded; `query` may be nullptr */
    long long content_length; /* -1 if unknown */
    bool is_http_1_1, has_body;
    const char *framing_error; /* nullptr unless the length of the body is ambiguous */
};

const struct request_head *connection_get_head();
/* Returns nullptr if the header is absent. `name` is case-insensitive. */
const char *connection_get_header(const char *name);
/* Sends `100 Continue`. */
void connection_send_continue();
/* Reads up to `len` bytes of the body. Returns their count, 0 at the end, or -1 on an error or
 * after `deadline` (clock_get_monotonic_ms). */
int connection_read(char *bytes, size_t len, int64_t deadline);
/* Writes the next part of the response, which must start with "HTTP/1.1 ". After a failure or a
 * timeout, returns false for every later part. */
bool connection_write(struct span bytes);
/* Closes the connection after the response, without reading the remainder of the body. */
void connection_disable_keep_alive();
/* Returns whether the client has closed the connection. A client that only half-closed after its
 * request is connected. Call it before the response, or between the events of a stream. */
bool connection_is_closed();
/* Transfers the client to the caller, which must close it. Call no other function afterwards. */
struct client *connection_detach();

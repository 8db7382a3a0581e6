/* One exchange in progress on libcurl. It belongs to the thread that uses its session, which must
 * be the call's own thread for a write. */
#pragma once
#include "base/buffer.h"
#include "net/exchange.h"
#include "net/session.h"

struct transfer {
    struct call *call;
    struct session *session;
    struct exchange *exchange;
    CURL *handle; /* nullptr once it has finished */
    CURLU *parsed_url;
    struct buffer response_body;
    size_t header_bytes;
    int64_t started_us, deadline_ms;
    int keep_alive_s; /* from the response's Keep-Alive header, or 0 */
    unsigned retry_count, encoding_count;
    bool is_awaiting_protocol; /* it may be waiting for another transfer's TLS handshake */
    bool has_learned_protocol; /* it has completed a handshake that others may be waiting for */
};

void transfer_start(struct transfer *transfer, struct session *session, struct call *call,
                    struct exchange *exchange);
/* Finishes or retries each transfer of `session` that libcurl has completed. */
void transfer_collect_results(struct session *session);
/* Finishes `transfer` if it timed out or was cancelled. Returns the time until its deadline, or 0
 * if it has finished. */
int64_t transfer_check_deadline(struct transfer *transfer, int64_t now_ms);

/* Lets `transfer` connect if it awaits a handshake with `upstream`. If that did not select HTTP/2,
 * libcurl would connect the waiting transfers one at a time. */
void transfer_stop_awaiting(struct transfer *transfer, const struct upstream *upstream);
/* Makes libcurl notice the end of an HTTP/2 response that arrived before the request body was sent.
 * If `is_periodic`, also makes it flush the RST_STREAM of any aborted transfer. */
void transfer_service_stream(struct transfer *transfer, bool is_periodic);

/* One HTTP request and its response. The call's arena owns all of it. */
#pragma once
#include "core/call.h"
#include "net/upstream.h"

struct http_header {
    const char *name, *value;
};

enum exchange_status {
    EXCHANGE_COMPLETED,         /* with any status */
    EXCHANGE_CONNECTION_FAILED, /* no connection, or an incomplete response */
    EXCHANGE_TIMED_OUT,
    EXCHANGE_CANCELLED,
    EXCHANGE_TOO_LARGE,
    EXCHANGE_NO_MEMORY,
    EXCHANGE_NO_DESCRIPTORS,
    EXCHANGE_CONCURRENCY_LIMIT, /* the upstream's quota of workers is in use */
    EXCHANGE_DENIED,            /* by call_begin_write, or the upstream's acquire_requests */
};

struct exchange {
    struct upstream *upstream;
    const char *method, *url;
    struct http_header *headers;
    size_t header_count;
    struct span body;     /* `data` is nullptr for none */
    bool is_write;        /* sent at most once, and never aborted by cancellation */
    bool capture_headers; /* fill `response_headers` */
    int64_t timeout_ms;   /* if not 0, a timeout within the call's deadline */

    enum exchange_status transport_status;
    bool sent; /* the request may have been sent */
    int status;
    struct span response_body;            /* NUL-terminated */
    struct http_header *response_headers; /* names in lower case */
    size_t response_header_count;
    const char *error_message;       /* a constant that contains no URL */
    const struct call_error *denial; /* for EXCHANGE_DENIED */
    int64_t duration_us;
    unsigned write_id; /* from the write tracker if it may have taken effect, or 0 */
};

/* Adds a request header. `name` and `value` are not copied. */
void exchange_add_header(struct exchange *exchange, struct arena *arena, const char *name,
                         const char *value);
/* Returns whether `name` and `value` serialize as exactly one header. */
bool header_is_valid(struct span name, struct span value);
const char *exchange_get_response_header(const struct exchange *exchange, const char *name);

bool exchange_is_https(const struct exchange *exchange);
/* Returns whether the connection of `exchange` may turn out to use HTTP/2. */
bool exchange_can_multiplex(const struct exchange *exchange);

/* Returns whether a `method` request from the running tool counts as a write. */
bool exchange_would_write(const struct call *call, const char *method);

/* Returns whether `exchange` is a write that was sent, and whose status does not prove its
 * rejection. */
bool exchange_may_have_written(const struct exchange *exchange);

/* Returns true if `exchange` has a response with any status. Otherwise fails `call`. */
[[nodiscard]] bool exchange_check_response(struct call *call, const struct exchange *exchange);

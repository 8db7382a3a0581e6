/* The structured error of a failed call. Code reads its fields, and never the message. */
#pragma once
#include "base/buffer.h"

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,
    ERROR_UNAUTHORIZED,
    ERROR_FORBIDDEN,
    ERROR_UNKNOWN_TOOL,
    ERROR_TOO_LARGE,
    ERROR_RATE_LIMITED,
    ERROR_BUSY,
    ERROR_UPSTREAM,    /* the upstream responded with an error */
    ERROR_UNREACHABLE, /* the request was not sent */
    ERROR_TIMEOUT,
    ERROR_LIMIT,
    ERROR_TOOL_ERROR,
    ERROR_OUTCOME_UNKNOWN,
    ERROR_DUPLICATE, /* it repeats a recent payment, and was not sent */
    ERROR_KIND_COUNT
};

extern const char *const error_kind_names[ERROR_KIND_COUNT];

/* The response that an error came from. Lua can neither read nor set these fields. */
struct error_origin {
    unsigned write_id; /* of the write that got this response, or 0 */
    bool lacks_reason; /* the upstream rejected the arguments and named none of them */
};

struct call_error {
    enum error_kind kind;
    const char *message;    /* one sentence, for the caller */
    int status;             /* the upstream's HTTP status, or 0 */
    struct span data;       /* optional JSON details */
    unsigned retry_after_s; /* for ERROR_RATE_LIMITED, or 0 */
    struct error_origin origin;
};

/* Appends {"error": message, "details": {kind, status?, retryAfter?, data?}}. */
void error_write(struct buffer *out, const struct call_error *error);

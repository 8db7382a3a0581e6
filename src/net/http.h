/* The HTTP client, through which every outgoing request passes. Safe from any thread. */
#pragma once
#include "net/exchange.h"

enum { HTTP_MAX_PARALLEL = 8 };

/* Runs `count` `exchanges`, up to HTTP_MAX_PARALLEL at once and within the deadline of `call`, and
 * sets the result fields of each. Follows no redirect. Assigns a `write_id` to each write that may
 * have taken effect, redacts secrets in each response, and applies the upstream's
 * `sanitize_response`. */
void http_perform(struct call *call, struct exchange *exchanges, size_t count);

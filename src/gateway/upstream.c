#include "gateway/upstream.h"
#include "gateway/rate_limit.h"
#include "gateway/sanitize.h"

struct upstream gateway_upstream = {.name = "the gateway",
                                    .sanitize_response = gateway_sanitize_response,
                                    .acquire_requests = gateway_rate_limit_acquire};

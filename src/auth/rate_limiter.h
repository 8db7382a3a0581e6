/* A sliding-window limit on calls in any 60 seconds. Zero a window first; it is not thread-safe. */
#pragma once
#include <stdint.h>

/* One more than 60, as only part of the oldest second is outside the window. */
enum { RATE_SECONDS = 61 };

struct rate_window {
    int64_t second; /* of the latest call */
    uint32_t total, counts[RATE_SECONDS];
};

/* Counts a call at `now_s`, which is monotonic. Returns 0, or the seconds to wait. */
unsigned rate_limiter_consume(struct rate_window *window, uint64_t limit, int64_t now_s);

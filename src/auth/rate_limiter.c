#include "auth/rate_limiter.h"

unsigned rate_limiter_consume(struct rate_window *window, uint64_t limit, int64_t now_s)
{
    while (window->total && window->second < now_s) {
        uint32_t *expired_count = &window->counts[++window->second % RATE_SECONDS];
        window->total -= *expired_count;
        *expired_count = 0;
    }
    window->second = now_s;
    unsigned wait_s = 0;
    for (uint32_t remaining = window->total; remaining && remaining >= limit;)
        remaining -= window->counts[(now_s + ++wait_s) % RATE_SECONDS];
    if (!wait_s) {
        window->counts[now_s % RATE_SECONDS]++;
        window->total++;
    }
    return wait_s;
}

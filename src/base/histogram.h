/* A histogram of durations with fixed buckets. A zeroed one is empty. Lock-free and thread-safe. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

enum { HISTOGRAM_BOUND_COUNT = 12 };

/* The inclusive upper bound of each bucket. The last bucket has no bound. */
extern const int64_t histogram_bounds_us[HISTOGRAM_BOUND_COUNT];

struct histogram {
    _Atomic uint64_t buckets[HISTOGRAM_BOUND_COUNT + 1];
    _Atomic uint64_t total_us;
};

void histogram_record(struct histogram *histogram, int64_t duration_us);

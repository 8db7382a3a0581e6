#include "base/histogram.h"

const int64_t histogram_bounds_us[HISTOGRAM_BOUND_COUNT] = {
    250, 1000, 5000, 10000, 25000, 100000, 250000, 1000000, 2500000, 10000000, 30000000, 60000000};

void histogram_record(struct histogram *histogram, int64_t duration_us)
{
    int bucket = 0;
    while (bucket < HISTOGRAM_BOUND_COUNT && duration_us > histogram_bounds_us[bucket])
        bucket++;
    histogram->buckets[bucket]++;
    histogram->total_us += (uint64_t)duration_us;
}

/* Clocks. Safe from any thread. */
#pragma once
#include "base/arena.h"
#include <stdint.h>
#include <time.h>

/* The monotonic clock, for deadlines and durations. */
int64_t clock_get_monotonic_us();
int64_t clock_get_monotonic_ms();
/* Returns the wall-clock time since the Unix epoch. */
int64_t clock_get_unix_ms();
/* Returns the time since the host booted, including suspension. No clock change affects it. */
int64_t clock_get_uptime_ms();
void clock_sleep_ms(int64_t duration_ms);
/* Returns the time of `clock` after `duration_ms`, for the timed waits of pthreads. */
struct timespec clock_get_deadline(clockid_t clock, int64_t duration_ms);
/* Advances the monotonic and wall clocks by `duration_ms`, so that a spec need not sleep. */
void clock_advance_ms(int64_t duration_ms);

enum { CLOCK_STRING_SIZE = sizeof "2027-01-05T07:57:43.123Z" };
/* Writes `unix_ms` to `out` in ISO 8601, in UTC. Returns `out`. */
char *clock_format(char out[CLOCK_STRING_SIZE], int64_t unix_ms);
/* As clock_format, into `arena`. */
const char *clock_to_string(struct arena *arena, int64_t unix_ms);

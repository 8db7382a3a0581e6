#include "base/os/clock.h"
#include <errno.h>
#include <stdio.h>
#include <time.h>

static _Atomic int64_t offset_us;

static int64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000 + offset_us;
}

int64_t clock_get_monotonic_us()
{
    return read_us(CLOCK_MONOTONIC);
}

int64_t clock_get_monotonic_ms()
{
    return clock_get_monotonic_us() / 1000;
}

int64_t clock_get_unix_ms()
{
    return read_us(CLOCK_REALTIME) / 1000;
}

int64_t clock_get_uptime_ms()
{
    return read_us(CLOCK_BOOTTIME) / 1000;
}

void clock_sleep_ms(int64_t duration_ms)
{
    struct timespec remaining = {duration_ms / 1000, duration_ms % 1000 * 1000000};
    while (nanosleep(&remaining, &remaining) != 0 && errno == EINTR)
        continue;
}

void clock_advance_ms(int64_t duration_ms)
{
    offset_us += duration_ms * 1000;
}

struct timespec clock_get_deadline(clockid_t clock, int64_t duration_ms)
{
    int64_t deadline_us = read_us(clock) - offset_us + duration_ms * 1000;
    return (struct timespec){.tv_sec = deadline_us / 1000000,
                             .tv_nsec = deadline_us % 1000000 * 1000};
}

char *clock_format(char out[CLOCK_STRING_SIZE], int64_t unix_ms)
{
    time_t seconds = unix_ms / 1000;
    struct tm parts;
    size_t len = strftime(out, CLOCK_STRING_SIZE, "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(out + len, CLOCK_STRING_SIZE - len, ".%03uZ", (unsigned)(unix_ms % 1000) % 1000);
    return out;
}

const char *clock_to_string(struct arena *arena, int64_t unix_ms)
{
    return clock_format(arena_alloc_uninitialized(arena, CLOCK_STRING_SIZE), unix_ms);
}

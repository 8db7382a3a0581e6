/* Fuzzes the parsers of RFC 3339 dates and times. */
#include "base/rfc3339.h"
#include "base/os/clock.h"
#include "support/fuzz.h"

/* 1970 to 9999, which clock_format() supports. */
constexpr int64_t MAX_TIME_S = 253'402'300'799;

void fuzz_run_input(struct call *call, struct span input)
{
    struct timespec date, time, reparsed;
    if (rfc3339_parse_date(&date, input)) {
        const char *midnight = arena_format(call->arena, "%.10sT00:00:00Z", input.data);
        EXPECT(input.len == 10 && rfc3339_parse_time(&time, span_from_string(midnight)) &&
               time.tv_sec == date.tv_sec);
    }
    if (!rfc3339_parse_time(&time, input))
        return;
    EXPECT(time.tv_nsec >= 0 && time.tv_nsec < 1'000'000'000);
    if (time.tv_sec < 0 || time.tv_sec > MAX_TIME_S)
        return;
    const char *text = clock_to_string(call->arena, time.tv_sec * 1000);
    EXPECT(rfc3339_parse_time(&reparsed, span_from_string(text)) && reparsed.tv_sec == time.tv_sec);
}

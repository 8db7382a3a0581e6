/* Parses the dates and times of RFC 3339. */
#pragma once
#include "base/span.h"
#include <time.h>

/* Parses a `full-date`, such as 2026-03-01, as the start of that day in UTC. */
[[nodiscard]] bool rfc3339_parse_date(struct timespec *out, struct span text);
/* Parses a `date-time`, such as 2026-03-01T10:00:00.5+02:00. Truncates a fraction to nanoseconds.
 * A leap second is the first second of the next day. */
[[nodiscard]] bool rfc3339_parse_time(struct timespec *out, struct span text);

/* The log, on standard error: readable on a terminal, JSON lines otherwise. Safe from any thread.
 * Messages and values are only ever text, whatever bytes they contain. */
#pragma once
#include "base/span.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_LEVEL_COUNT };
extern const char *const log_level_names[LOG_LEVEL_COUNT];

/* Logs `message`, with name and value pairs that end with nullptr. A nullptr value is omitted. */
[[gnu::sentinel]] void log_event(enum log_level level, const char *message, ...);
bool log_is_enabled(enum log_level level);

/* Reads the level from the settings, and selects the format. */
void log_configure();
/* Discards all later events. */
void log_disable();
/* Moves writing to a background thread. A slow reader then causes dropped lines, not blocked calls.
 */
void log_start_writer();
/* Waits up to one second for the queued lines to be written. */
void log_flush();
/* Returns the number of lines lost to a slow or disconnected reader, or to a full disk. */
uint64_t log_get_dropped_count();

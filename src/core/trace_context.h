/* Trace ids, which tie a call to the upstream requests and log lines that it causes. */
#pragma once
#include "base/arena.h"

/* The fields of a traceparent, which are in hex. */
enum { TRACE_ID_OFFSET = 3, TRACE_ID_DIGITS = 32 };
enum { TRACE_SPAN_ID_OFFSET = 36, TRACE_SPAN_ID_DIGITS = 16, TRACE_FLAGS_OFFSET = 53 };

/* Returns 16 random bytes, which are valid until this thread's next call. */
uint8_t *trace_generate_random_id();
/* Returns a random (version 4) UUID. */
const char *trace_generate_uuid(struct arena *arena);
/* Returns `header_value` if it is 1 to 200 printable ASCII bytes, and otherwise a new UUID.
 * `header_value` may be nullptr. */
const char *trace_resolve_id(struct arena *arena, const char *header_value);
/* Returns `header_value` if it is a valid W3C traceparent, and otherwise nullptr. */
const char *trace_parse_parent(const char *header_value);

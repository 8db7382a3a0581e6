/* Reads the standard OTEL_ environment variables. */
#pragma once
#include "core/trace_span.h"
#include "json/json.h"

struct trace_config {
    const char *url;                 /* nullptr if tracing is off */
    const cJSON *headers, *resource; /* objects of strings */
    bool is_json;
    uint64_t delay_ms, timeout_ms;
    struct trace_options options;
};

/* Fills `out`, with data in `arena`. Returns nullptr, or an error message that quotes no value. */
[[nodiscard]] const char *trace_config_load(struct trace_config *out, struct arena *arena);

/* Sends the queued spans to an OTLP/HTTP collector, on a background thread. */
#pragma once
#include "core/call.h"
#include "trace/config.h"

/* Enables tracing if the OTEL_ variables name a collector. Those variables are often set for a
 * whole host, so an invalid one is logged and leaves tracing off. Call it before any tool runs. */
void trace_exporter_start(struct arena *arena);
/* Sends the remaining spans, with a short timeout. */
void trace_exporter_stop();

/* Sends one request with the spans of `batch`. Fails `call` unless the collector accepts it. */
[[nodiscard]] bool trace_exporter_send(struct call *call, const struct trace_config *config,
                                       struct trace_batch *batch);

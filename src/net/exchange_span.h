/* A client span for each upstream request of a traced call. It has no URL, as a path or a query may
 * contain an argument or a key. */
#pragma once
#include "core/trace_span.h"
#include "net/exchange.h"

/* Starts a span for each of `count` `exchanges`, and puts its id in any traceparent header. Returns
 * the spans, or nullptr if this thread is running no traced call. */
struct trace_span *exchange_spans_start(struct call *call, struct exchange *exchanges,
                                        size_t count);
/* Submits the result of exchange_spans_start, which may be nullptr. */
void exchange_spans_end(struct trace_span *spans, const struct exchange *exchanges, size_t count);

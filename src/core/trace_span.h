/* OpenTelemetry spans, and the bounded queue in which they await export. Safe from any thread. */
#pragma once
#include "base/arena.h"
#include "core/caller.h"

enum { TRACE_PARENT_SIZE = 56, TRACE_MAX_ATTRIBUTE_COUNT = 5 };
/* The values are OTLP's. */
enum trace_span_kind { TRACE_INTERNAL = 1, TRACE_SERVER = 2, TRACE_CLIENT = 3 };

/* No field may contain an argument, a result or a secret. */
struct trace_span {
    char traceparent[TRACE_PARENT_SIZE]; /* its own ids and its sampled flag */
    char parent[TRACE_PARENT_SIZE];      /* the parent's traceparent, or empty */
    enum trace_span_kind kind;
    int64_t start_us, duration_us; /* `start_us` is on clock_get_monotonic_us */
    const char *name;
    const char *error_type; /* nullptr if it succeeded */
    int http_status;        /* 0 if there is none */
    /* The names are constants. One with a nullptr value is omitted. */
    struct string_pair attributes[TRACE_MAX_ATTRIBUTE_COUNT];
};

/* The span of the tool that this thread is running, or nullptr. */
extern thread_local const struct trace_span *trace_current_span;

struct trace_options {
    double sample_ratio;  /* from 0 to 1 */
    bool is_parent_based; /* a span with a remote parent inherits its sampled flag */
    void (*on_batch_ready)();
};

/* Call it once, before any tool runs. Until then tracing is off. */
void trace_enable(const struct trace_options *options);
bool trace_is_enabled();

/* Starts `span` as a child of trace_current_span, or else of `remote_parent`, a valid traceparent
 * or nullptr. */
void trace_span_start(struct trace_span *span, enum trace_span_kind kind,
                      const char *remote_parent);
/* Queues a copy of `span` if it is sampled. Drops it if the queue is full, and never blocks. */
void trace_span_submit(const struct trace_span *span);

struct trace_batch {
    struct arena arena;
    struct trace_span *spans;
    size_t count, dropped_count;
};

/* Empties the queue, and returns its contents. The caller frees the arena. */
struct trace_batch trace_drain_queue();

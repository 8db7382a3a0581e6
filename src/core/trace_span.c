#include "core/trace_span.h"
#include "base/os/clock.h"
#include "core/trace_context.h"
#include <math.h>
#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>

enum { MAX_QUEUED_SPANS = 2048, BATCH_SPANS = 512 };
/* The last 56 bits of a trace id are random, in W3C Trace Context. */
enum { RANDOM_DIGITS = 14 };

thread_local const struct trace_span *trace_current_span;

static struct trace_options options;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct trace_batch queue;

void trace_enable(const struct trace_options *new_options)
{
    options = *new_options;
}

bool trace_is_enabled()
{
    return options.on_batch_ready != nullptr;
}

static void write_random_digits(char *out, size_t digit_count)
{
    char digits[TRACE_ID_DIGITS + 1];
    memcpy(out, sodium_bin2hex(digits, sizeof digits, trace_generate_random_id(), digit_count / 2),
           digit_count);
}

static bool has_sampled_flag(const char *traceparent)
{
    return strtoul(traceparent + TRACE_FLAGS_OFFSET, nullptr, 16) & 1;
}

/* Depends on the trace id alone, so that replicas agree. */
static bool is_within_ratio(const char *traceparent)
{
    uint64_t random =
        strtoull(traceparent + TRACE_ID_OFFSET + TRACE_ID_DIGITS - RANDOM_DIGITS, nullptr, 16);
    return random < (uint64_t)ldexp(options.sample_ratio, 4 * RANDOM_DIGITS);
}

void trace_span_start(struct trace_span *span, enum trace_span_kind kind, const char *remote_parent)
{
    const char *parent = trace_current_span ? trace_current_span->traceparent : remote_parent;
    *span = (struct trace_span){.traceparent =
                                    "00-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-00",
                                .kind = kind,
                                .start_us = clock_get_monotonic_us()};
    if (parent) {
        memcpy(span->parent, parent, sizeof span->parent);
        memcpy(span->traceparent + TRACE_ID_OFFSET, parent + TRACE_ID_OFFSET, TRACE_ID_DIGITS);
    } else {
        write_random_digits(span->traceparent + TRACE_ID_OFFSET, TRACE_ID_DIGITS);
    }
    write_random_digits(span->traceparent + TRACE_SPAN_ID_OFFSET, TRACE_SPAN_ID_DIGITS);
    if (parent && (trace_current_span || options.is_parent_based)
            ? has_sampled_flag(parent)
            : is_within_ratio(span->traceparent))
        span->traceparent[TRACE_FLAGS_OFFSET + 1] = '1';
}

void trace_span_submit(const struct trace_span *span)
{
    if (!has_sampled_flag(span->traceparent))
        return;
    pthread_mutex_lock(&lock);
    if (queue.count < MAX_QUEUED_SPANS) {
        struct trace_span *copy = &ARENA_PUSH(&queue.arena, queue.spans, queue.count);
        *copy = *span;
        copy->name = arena_copy_string(&queue.arena, span->name);
        copy->error_type = arena_copy_string(&queue.arena, span->error_type);
        for (size_t i = 0; i < COUNT(span->attributes); i++)
            copy->attributes[i].value = arena_copy_string(&queue.arena, span->attributes[i].value);
    } else {
        queue.dropped_count++;
    }
    bool is_batch_ready = queue.count == BATCH_SPANS;
    pthread_mutex_unlock(&lock);
    if (is_batch_ready)
        options.on_batch_ready();
}

struct trace_batch trace_drain_queue()
{
    pthread_mutex_lock(&lock);
    struct trace_batch batch = queue;
    queue = (struct trace_batch){};
    pthread_mutex_unlock(&lock);
    return batch;
}

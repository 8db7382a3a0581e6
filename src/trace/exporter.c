#include "trace/exporter.h"
#include "base/os/clock.h"
#include "core/log.h"
#include "core/periodic_task.h"
#include "net/http.h"
#include "trace/otlp.h"
#include "json/write.h"
#include <signal.h>

enum { FINAL_TIMEOUT_MS = 2000, WARNING_INTERVAL_MS = 60000, INITIAL_BACKOFF_MS = 250 };

static struct periodic_task exporter = PERIODIC_TASK_INITIALIZER;
static struct upstream upstream = {.name = "the trace collector"};
static struct trace_config active_config;
static atomic_bool is_stopping;

/* The statuses that OTLP calls retryable. */
static bool is_retryable(const struct exchange *exchange)
{
    return exchange->transport_status == EXCHANGE_COMPLETED
               ? exchange->status == 429 || (exchange->status >= 502 && exchange->status <= 504)
               : exchange->transport_status == EXCHANGE_CONNECTION_FAILED;
}

bool trace_exporter_send(struct call *call, const struct trace_config *config,
                         struct trace_batch *batch)
{
    const cJSON *json = otlp_build_request(batch, config->resource);
    struct exchange request = {.upstream = &upstream,
                               .method = "POST",
                               .url = config->url,
                               .body = config->is_json ? json_print(call->arena, json)
                                                       : otlp_encode_protobuf(call->arena, json)};
    exchange_add_header(&request, call->arena, "content-type",
                        config->is_json ? "application/json" : "application/x-protobuf");
    JSON_FOR_EACH (header, config->headers)
        exchange_add_header(&request, call->arena, header->string, header->valuestring);
    for (int64_t backoff_ms = INITIAL_BACKOFF_MS;; backoff_ms *= 2) {
        struct exchange exchange = request;
        http_perform(call, &exchange, 1);
        if (is_stopping || !is_retryable(&exchange) || backoff_ms >= call_get_remaining_ms(call) ||
            !call_sleep(call, backoff_ms))
            return exchange_check_response(call, &exchange) &&
                   (exchange.status / 100 == 2 ||
                    call_fail(call, ERROR_UPSTREAM,
                              "The trace collector responded with HTTP status %d",
                              exchange.status));
    }
}

/* Logs at most once in WARNING_INTERVAL_MS, with the count since the previous warning. */
static void report_dropped_spans(struct call *call, size_t count)
{
    static int64_t next_warning_ms;
    static size_t unreported_count;
    unreported_count += count;
    if (!count || clock_get_monotonic_ms() < next_warning_ms)
        return;
    log_event(LOG_WARN, "spans were dropped", "count",
              arena_format(call->arena, "%zu", unreported_count), "reason",
              call->error.message ? call->error.message : "the queue is full", nullptr);
    unreported_count = 0;
    next_warning_ms = clock_get_monotonic_ms() + WARNING_INTERVAL_MS;
}

/* The call is not the task's, which a stop would cancel with its spans unsent. */
static void export_queue(int64_t timeout_ms)
{
    struct trace_batch batch = trace_drain_queue();
    struct call call = {.arena = &batch.arena,
                        .trace_id = "traces",
                        .deadline_ms = clock_get_monotonic_ms() + timeout_ms};
    bool is_sent = !batch.count || trace_exporter_send(&call, &active_config, &batch);
    report_dropped_spans(&call, batch.dropped_count + (is_sent ? 0 : batch.count));
    arena_free(&batch.arena);
}

static void *run_exporter_thread(void *)
{
    while (periodic_task_wait(&exporter, (int64_t)active_config.delay_ms))
        export_queue((int64_t)active_config.timeout_ms);
    export_queue(FINAL_TIMEOUT_MS);
    return nullptr;
}

static void wake_exporter()
{
    periodic_task_wake(&exporter);
}

void trace_exporter_start(struct arena *arena)
{
    const char *error_message = trace_config_load(&active_config, arena);
    if (active_config.url) {
        /* The thread inherits the mask, so that the command's own threads receive each signal. */
        sigset_t all_signals, previous_mask;
        sigfillset(&all_signals);
        pthread_sigmask(SIG_BLOCK, &all_signals, &previous_mask);
        active_config.options.on_batch_ready = wake_exporter;
        if (periodic_task_start(&exporter, run_exporter_thread))
            trace_enable(&active_config.options);
        else
            error_message = "Cannot start the thread that exports spans";
        pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
    }
    if (error_message)
        log_event(LOG_WARN, "tracing is off", "reason", error_message, nullptr);
}

void trace_exporter_stop()
{
    is_stopping = true;
    periodic_task_stop(&exporter);
}

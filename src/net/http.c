#include "net/http.h"
#include "net/exchange_span.h"
#include "net/redact.h"
#include "net/transport.h"

/* A batch occupies one slot of an upstream, however many of its requests go there. */
static bool is_first_for_upstream(const struct exchange *batch, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (batch[i].upstream == batch[index].upstream)
            return false;
    return true;
}

static void set_transport_status(struct exchange *batch, size_t count, enum exchange_status status)
{
    for (size_t i = 0; i < count; i++)
        batch[i].transport_status = status;
}

static void send_with_concurrency_limit(struct call *call, struct exchange *batch, size_t count)
{
    const struct environment *environment = call_get_environment(call);
    size_t acquired_count = 0;
    while (acquired_count < count && (!is_first_for_upstream(batch, acquired_count) ||
                                      upstream_acquire_slot(batch[acquired_count].upstream)))
        acquired_count++;
    if (acquired_count == count)
        (environment->transport ? environment->transport : transport_run)(call, batch, count);
    else
        set_transport_status(batch, count, EXCHANGE_CONCURRENCY_LIMIT);
    while (acquired_count--)
        if (is_first_for_upstream(batch, acquired_count))
            upstream_release_slot(batch[acquired_count].upstream);
}

static void record_exchange(struct call *call, struct exchange *exchange)
{
    exchange->write_id = exchange_may_have_written(exchange) ? write_tracker_record(call) : 0;
    if (exchange->transport_status == EXCHANGE_COMPLETED) {
        exchange->response_body = redact_call_secrets(call, exchange->response_body);
        if (exchange->upstream->sanitize_response)
            exchange->response_body = exchange->upstream->sanitize_response(call, exchange);
        for (size_t i = 0; i < exchange->response_header_count; i++) {
            struct http_header *header = &exchange->response_headers[i];
            header->value = redact_call_secrets(call, span_from_string(header->value)).data;
        }
    }
    if (call->hooks.on_exchange_complete)
        call->hooks.on_exchange_complete(call, exchange);
}

/* Only the gateway limits requests, and a batch never mixes it with another upstream. */
static bool acquire_requests(struct call *call, const struct exchange *batch, size_t count)
{
    return !batch->upstream->acquire_requests || batch->upstream->acquire_requests(call, count);
}

/* Returns false, with the status of the entire batch set, if it may not be sent. */
static bool authorize_batch(struct call *call, struct exchange *batch, size_t count)
{
    bool has_write = false;
    for (size_t i = 0; i < count; i++)
        has_write |= batch[i].is_write;
    if (acquire_requests(call, batch, count) && (!has_write || call_begin_write(call))) {
        if (has_write)
            call_poll_disconnect(call);
        return true;
    }
    struct call_error *denial = ARENA_NEW(call->arena, struct call_error, 1);
    *denial = call->error;
    call->error = (struct call_error){};
    for (size_t i = 0; i < count; i++)
        batch[i].denial = denial;
    set_transport_status(batch, count, EXCHANGE_DENIED);
    return false;
}

void http_perform(struct call *call, struct exchange *exchanges, size_t count)
{
    for (size_t offset = 0, batch_size; offset < count; offset += batch_size) {
        struct exchange *batch = exchanges + offset;
        batch_size = count - offset < HTTP_MAX_PARALLEL ? count - offset : HTTP_MAX_PARALLEL;
        if (!authorize_batch(call, batch, batch_size))
            continue;
        struct trace_span *spans = exchange_spans_start(call, batch, batch_size);
        if (call_is_cancelled(call))
            set_transport_status(batch, batch_size, EXCHANGE_CANCELLED);
        else if (call_get_remaining_ms(call) == 0)
            set_transport_status(batch, batch_size, EXCHANGE_TIMED_OUT);
        else
            send_with_concurrency_limit(call, batch, batch_size);
        exchange_spans_end(spans, batch, batch_size);
        for (size_t i = 0; i < batch_size; i++)
            record_exchange(call, &batch[i]);
    }
}

/* Exposes the IDL compiler and the Borsh codec to the specs and the benchmark. Each input line is a
 * JSON request, and each output line is {"data": ...} or {"error": "..."}.
 *
 *   {"load": text}                                 compiles the IDL for later requests
 *   {"encode": value, "in": "accounts", "name": …} returns base64, discriminator included
 *   {"decode": [base64, ...], "in": "accounts"}    returns the values
 *
 * With "seconds", the operation is repeated for about that duration, and the result is the mean
 * seconds per run, excluding request parsing. */
#include "idl/idl.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "base/os/process.h"
#include "idl/borsh.h"
#include "json/write.h"
#include <stdio.h>
#include <stdlib.h>

struct job {
    const cJSON *request;
    struct span text, *inputs;
    size_t input_count;
};

static struct arena idl_arena;
static const struct idl *idl;

static const struct idl_entries *get_entries(const cJSON *request)
{
    struct span kind = span_from_string(json_get_string(request, "in"));
    return span_equals_string(kind, "accounts") ? &idl->accounts
           : span_equals_string(kind, "events") ? &idl->events
                                                : &idl->instructions;
}

static bool load_idl(struct buffer *out, struct call *call, const struct job *job)
{
    arena_free(&idl_arena);
    idl = idl_parse(&idl_arena, call, "The IDL", job->text);
    buffer_append_string(out, "true");
    return idl != nullptr;
}

static bool encode_value(struct buffer *out, struct call *call, const struct job *job)
{
    const struct idl_entry *entry =
        idl_find_entry_by_name(get_entries(job->request), json_get_string(job->request, "name"));
    struct buffer bytes = {.arena = call->arena};
    if (!entry)
        return call_fail(call, ERROR_INVALID, "no such name");
    buffer_append(&bytes, (struct span){entry->discriminator.data, idl_get_value_offset(entry)});
    if (!borsh_encode(&bytes, call, entry->type, json_get(job->request, "encode"), entry->name))
        return false;
    buffer_append_byte(out, '"');
    base64_append(out, buffer_to_span(&bytes));
    buffer_append_byte(out, '"');
    return true;
}

static bool decode_values(struct buffer *out, struct call *call, const struct job *job)
{
    const struct idl_entries *entries = get_entries(job->request);
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < job->input_count; i++) {
        const struct idl_entry *entry = idl_find_entry_by_data(entries, job->inputs[i]);
        if (!entry)
            return call_fail(call, ERROR_INVALID, "no such discriminator");
        struct span data = span_skip(job->inputs[i], idl_get_value_offset(entry));
        json_write_comma(out);
        if (!borsh_decode(out, call, entry->type, &data, entry->name))
            return false;
    }
    buffer_append_byte(out, ']');
    return true;
}

/* Runs `job`, and prints its result if `print_result` is true. */
static void run_job(const struct job *job, bool print_result)
{
    struct arena arena = {};
    struct call call = {.arena = &arena};
    struct buffer out = {.arena = &arena};
    buffer_append_string(&out, "{\"data\":");
    bool succeeded = job->text.data ? load_idl(&out, &call, job)
                     : !idl         ? call_fail(&call, ERROR_INVALID, "no IDL is loaded")
                     : job->inputs  ? decode_values(&out, &call, job)
                                    : encode_value(&out, &call, job);
    if (!succeeded) {
        out.len = 1;
        json_write_string_member(&out, "error", call.error.message);
    }
    if (print_result)
        printf("%s}\n", buffer_to_span(&out).data);
    arena_free(&arena);
}

static void measure_job(const struct job *job, double seconds)
{
    for (size_t run_count = 2;; run_count *= 2) {
        int64_t start_us = clock_get_monotonic_us();
        for (size_t i = 0; i < run_count; i++)
            run_job(job, false);
        double elapsed = (double)(clock_get_monotonic_us() - start_us) / 1e6;
        if (elapsed >= seconds / 2) {
            printf("{\"data\":%g}\n", elapsed / (double)run_count);
            return;
        }
    }
}

static void handle_line(struct arena *arena, const char *line)
{
    struct json_error error;
    struct job job = {.request = json_parse_lenient(arena, span_from_string(line), &error)};
    if (json_get_string(job.request, "load"))
        job.text = json_get_bytes(arena, json_get_string(job.request, "load"));
    JSON_FOR_EACH (item, json_get(job.request, "decode")) {
        struct span *input = &ARENA_PUSH(arena, job.inputs, job.input_count);
        if (!base64_decode(input, arena, span_from_string(item->valuestring)))
            abort();
        /* Allocate the exact size, so that AddressSanitizer detects a read past the end. */
        input->data = memcpy(arena_alloc_uninitialized(arena, input->len), input->data, input->len);
    }
    const cJSON *seconds = json_get(job.request, "seconds");
    if (seconds)
        measure_job(&job, strtod(seconds->valuestring, nullptr));
    else
        run_job(&job, true);
}

int main()
{
    process_init();
    char *line = nullptr;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        struct arena arena = {};
        handle_line(&arena, line);
        arena_free(&arena);
    }
    free(line);
    arena_free(&idl_arena);
    return 0;
}

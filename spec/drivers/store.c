/* Exposes src/store to the specs. Each input line is a JSON object, {operation, namespace, key,
 * value, version, ttl_ms, timeout_ms}, with `value` in base64. A scan adds {end, max_count,
 * descending}, and a transaction has {steps, discard}, where each step is a request. Each output
 * line is the result or the error. */
#include "store/store.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "base/os/process.h"
#include "core/settings.h"
#include "json/write.h"
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t get_number(const cJSON *request, const char *name, uint64_t default_value)
{
    uint64_t value;
    return json_to_unsigned(&value, json_get(request, name)) ? value : default_value;
}

static void write_entry(struct buffer *out, const struct store_entry *entry)
{
    buffer_append_format(out, "{\"version\":%ju", (uintmax_t)entry->version);
    json_write_string_member(out, "key", entry->key);
    if (entry->value.data) {
        json_write_raw_member(out, "value", SPAN("\""));
        base64_append(out, entry->value);
        buffer_append_byte(out, '"');
    }
    buffer_append_byte(out, '}');
}

static bool list_entries(struct buffer *out, struct call *call, const char *namespace_name,
                         const cJSON *request)
{
    struct store_range range = {json_get_string(request, "key"), json_get_string(request, "end"),
                                get_number(request, "max_count", 0),
                                json_get_boolean(request, "descending")};
    struct store_entry *entries;
    size_t count;
    if (!(range.end ? store_scan(&entries, &count, call, namespace_name, &range)
                    : store_list(&entries, &count, call, namespace_name, range.first)))
        return false;
    buffer_append_byte(out, '[');
    for (size_t i = 0; i < count; i++) {
        json_write_comma(out);
        write_entry(out, &entries[i]);
    }
    buffer_append_byte(out, ']');
    return true;
}

static bool check_health(struct buffer *out, struct call *call)
{
    struct store_health health;
    if (!store_check(&health, call, true))
        return false;
    buffer_append_byte(out, '{');
    json_write_string_member(out, "kind", health.kind);
    json_write_string_member(out, "detail", health.detail);
    json_write_string_member(out, "warning", health.warning);
    buffer_append_byte(out, '}');
    return true;
}

static bool handle_request(struct buffer *out, struct call *call, const cJSON *request);

struct transaction {
    struct buffer *out;
    const cJSON *request;
};

static bool run_steps(struct call *call, void *context)
{
    const struct transaction *transaction = context;
    transaction->out->len = 0;
    buffer_append_byte(transaction->out, '[');
    JSON_FOR_EACH (step, json_get(transaction->request, "steps")) {
        json_write_comma(transaction->out);
        if (!handle_request(transaction->out, call, step))
            return false;
    }
    buffer_append_byte(transaction->out, ']');
    return !json_get_boolean(transaction->request, "discard") ||
           call_fail(call, ERROR_INVALID, "discarded");
}

/* Appends a byte to the keys "a" and "b", which must be equal. Discards the writes if `*context`.
 */
static bool append_to_pair(struct call *call, void *context)
{
    struct store_entry entries[2];
    if (!store_get(&entries[0], call, "spec", "a") || !store_get(&entries[1], call, "spec", "b"))
        return false;
    if (entries[0].value.len != entries[1].value.len)
        return call_fail(call, ERROR_TOOL_ERROR, "a and b differ");
    for (size_t i = 0; i < COUNT(entries); i++) {
        const char *previous = entries[i].value.data ? entries[i].value.data : "";
        entries[i].value = span_from_string(arena_format(call->arena, "%sx", previous));
        if (store_put(call, "spec", &entries[i], 0) != STORE_OK)
            return false;
    }
    return !*(bool *)context || call_fail(call, ERROR_INVALID, "discarded");
}

struct append_counts {
    uint64_t requested;
    _Atomic uint64_t committed, discarded;
};

static void *run_append_thread(void *context)
{
    struct append_counts *counts = context;
    for (uint64_t i = 0; i < counts->requested; i++) {
        struct arena arena = {};
        struct call call = {.arena = &arena, .deadline_ms = INT64_MAX};
        bool should_discard = i % 4 == 3;
        if (store_transact(&call, append_to_pair, &should_discard))
            counts->committed += call.error.kind == ERROR_NONE;
        else
            counts->discarded += call.error.kind == ERROR_INVALID;
        arena_free(&arena);
    }
    return nullptr;
}

/* Runs `count` transactions on each of 8 threads, and discards every fourth. */
static bool run_appends(struct buffer *out, uint64_t count)
{
    struct append_counts counts = {.requested = count};
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        if (pthread_create(&threads[i], nullptr, run_append_thread, &counts))
            abort();
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], nullptr);
    buffer_append_format(out, "{\"committed\":%ju,\"discarded\":%ju}", (uintmax_t)counts.committed,
                         (uintmax_t)counts.discarded);
    return true;
}

static bool handle_request(struct buffer *out, struct call *call, const cJSON *request)
{
    struct span operation = span_from_string(json_get_string(request, "operation"));
    const char *namespace_name = json_get_string(request, "namespace"),
               *key = json_get_string(request, "key");
    struct store_entry entry = {.key = key,
                                .version = get_number(request, "version", STORE_ANY_VERSION)};
    if (span_equals_string(operation, "check"))
        return check_health(out, call);
    if (span_equals_string(operation, "list"))
        return list_entries(out, call, namespace_name, request);
    if (span_equals_string(operation, "transact"))
        return store_transact(call, run_steps, &(struct transaction){out, request});
    if (span_equals_string(operation, "append"))
        return run_appends(out, get_number(request, "count", 1));
    if (span_equals_string(operation, "get"))
        return store_get(&entry, call, namespace_name, key) && (write_entry(out, &entry), true);
    bool is_put = span_equals_string(operation, "put");
    if (is_put && !base64_decode(&entry.value, call->arena,
                                 span_from_string(json_get_string(request, "value"))))
        abort();
    enum store_result result =
        is_put ? store_put(call, namespace_name, &entry, (int64_t)get_number(request, "ttl_ms", 0))
               : store_delete(call, namespace_name, key, entry.version);
    if (result == STORE_OK)
        buffer_append_format(out, "{\"version\":%ju}", (uintmax_t)(is_put ? entry.version : 0));
    else
        buffer_append_string(out, "\"conflict\"");
    return result != STORE_FAILED;
}

int main()
{
    static struct arena settings_arena;
    process_init();
    if (sodium_init() < 0 || settings_load(&settings_arena))
        return EXIT_FAILURE;
    char *line = nullptr;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        struct arena arena = {};
        struct buffer out = {.arena = &arena};
        struct json_error error;
        const cJSON *request = json_parse(&arena, span_from_string(line), 4, &error);
        struct call call = {.arena = &arena,
                            .deadline_ms = clock_get_monotonic_ms() +
                                           (int64_t)get_number(request, "timeout_ms", 5000)};
        if (!handle_request(&out, &call, request)) {
            out.len = 0;
            error_write(&out, &call.error);
        }
        puts(buffer_to_span(&out).data);
        fflush(stdout);
        arena_free(&arena);
    }
    free(line);
    return EXIT_SUCCESS;
}

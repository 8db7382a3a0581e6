#include "tool/recent_calls.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "json/write.h"
#include <pthread.h>

enum { MAX_ENTRY_COUNT = 128, BUCKET_MS = 5000, BUCKET_COUNT = 60 };

struct entry {
    int64_t unix_ms, duration_us;
    const char *target;
    enum error_kind outcome;
    enum role role;
    bool nested;
    char caller[72], trace_id[208], reason[208];
};

struct time_bucket {
    int64_t number; /* since 1970 */
    uint64_t calls, errors, total_us;
};

struct ring_buffer {
    uint64_t count;
    struct entry entries[MAX_ENTRY_COUNT];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct ring_buffer calls, failures; /* separate, so that successes evict no failure */
    struct time_bucket buckets[BUCKET_COUNT];
} history;

static void copy_truncated(char *out, size_t size, const char *text)
{
    struct span part = string_truncate(span_from_string(text ? text : ""), size - 1);
    *(char *)mempcpy(out, part.data, part.len) = '\0';
}

static void add_to_bucket(const struct entry *entry)
{
    int64_t number = entry->unix_ms / BUCKET_MS;
    struct time_bucket *bucket = &history.buckets[number % BUCKET_COUNT];
    if (bucket->number != number)
        *bucket = (struct time_bucket){.number = number};
    bucket->calls++;
    bucket->errors += entry->outcome != ERROR_NONE;
    bucket->total_us += (uint64_t)entry->duration_us;
}

void recent_calls_add(const struct call *call, const char *target, const char *reason,
                      int64_t duration_us)
{
    if (call->caller && call->caller->is_background)
        return;
    int64_t now = clock_get_unix_ms();
    pthread_mutex_lock(&lock);
    struct entry *entry = &history.calls.entries[++history.calls.count % MAX_ENTRY_COUNT];
    entry->unix_ms = now;
    entry->duration_us = duration_us;
    entry->target = target;
    entry->outcome = call->error.kind;
    entry->role = call->caller ? call->caller->role : ROLE_COUNT;
    entry->nested = call->depth > 0;
    copy_truncated(entry->caller, sizeof entry->caller,
                   call->caller ? call->caller->name : nullptr);
    copy_truncated(entry->trace_id, sizeof entry->trace_id, call->trace_id);
    copy_truncated(entry->reason, sizeof entry->reason, reason);
    if (entry->outcome != ERROR_NONE)
        history.failures.entries[++history.failures.count % MAX_ENTRY_COUNT] = *entry;
    if (!entry->nested)
        add_to_bucket(entry);
    pthread_mutex_unlock(&lock);
}

/* Returns a copy of `part`, so that the lock is not held during formatting. */
static void *copy_under_lock(struct arena *arena, const void *part, size_t size)
{
    void *copy = arena_alloc_uninitialized(arena, size);
    pthread_mutex_lock(&lock);
    memcpy(copy, part, size);
    pthread_mutex_unlock(&lock);
    return copy;
}

static void write_entry(struct buffer *out, const struct entry *entry)
{
    json_write_comma(out);
    buffer_append_format(out, "{\"us\":%jd", (intmax_t)entry->duration_us);
    json_write_string_member(out, "time", clock_to_string(out->arena, entry->unix_ms));
    json_write_string_member(out, "what", entry->target);
    if (entry->role != ROLE_COUNT) {
        json_write_string_member(out, "caller", entry->caller);
        json_write_string_member(out, "role", role_names[entry->role]);
    }
    json_write_string_member(out, "outcome", error_kind_names[entry->outcome]);
    json_write_string_member(out, "reason", *entry->reason ? entry->reason : nullptr);
    json_write_string_member(out, "traceId", entry->trace_id);
    buffer_append_string(out, entry->nested ? ",\"nested\":true}" : "}");
}

/* A tool may call others that are hidden from its caller. */
static bool is_visible_to(const struct caller *caller, const struct entry *entry)
{
    return caller->role == ROLE_OPERATOR || (!entry->nested && entry->role == caller->role &&
                                             strcmp(entry->caller, caller->name) == 0);
}

void recent_calls_write(struct buffer *out, const struct caller *caller, bool only_failures)
{
    const struct ring_buffer *copy = copy_under_lock(
        out->arena, only_failures ? &history.failures : &history.calls, sizeof *copy);
    buffer_append_byte(out, '[');
    for (uint64_t number = copy->count; number && copy->count - number < MAX_ENTRY_COUNT; number--)
        if (is_visible_to(caller, &copy->entries[number % MAX_ENTRY_COUNT]))
            write_entry(out, &copy->entries[number % MAX_ENTRY_COUNT]);
    buffer_append_byte(out, ']');
}

void recent_calls_write_history(struct buffer *out)
{
    const struct time_bucket *buckets =
        copy_under_lock(out->arena, history.buckets, sizeof history.buckets);
    int64_t now = clock_get_unix_ms() / BUCKET_MS;
    buffer_append_format(out, "{\"stepSeconds\":%d,\"steps\":[", BUCKET_MS / 1000);
    for (int64_t number = now - BUCKET_COUNT + 1; number <= now; number++) {
        struct time_bucket bucket = buckets[(uint64_t)number % BUCKET_COUNT];
        if (bucket.number != number)
            bucket = (struct time_bucket){};
        json_write_comma(out);
        buffer_append_format(out, "{\"calls\":%ju,\"errors\":%ju,\"totalUs\":%ju}",
                             (uintmax_t)bucket.calls, (uintmax_t)bucket.errors,
                             (uintmax_t)bucket.total_us);
    }
    buffer_append_string(out, "]}");
}

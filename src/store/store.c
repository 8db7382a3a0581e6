#include "store/store.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/settings.h"
#include "store/group_commit.h"
#include "store/sqlite_connection.h"
#include <assert.h>

enum { MIN_TIMEOUT_MS = 200, MAX_TIMEOUT_MS = 5000, MAX_UNRESERVED_BYTES = 256 };

static const struct store_backend *get_backend()
{
    return settings.store && !database_is_in_memory() ? &redis_backend : &sqlite_backend;
}

static struct store_operation create_operation(struct call *call, const char *namespace,
                                               const char *key)
{
    struct store_operation operation = {.call = call, .namespace = namespace, .key = key};
    const struct store_operation *group = group_commit_get_current();
    if (group) {
        operation.transaction = group->transaction;
        operation.deadline_ms = group->deadline_ms;
        return operation;
    }
    int64_t timeout_ms = call_get_remaining_ms(call);
    timeout_ms = timeout_ms < MIN_TIMEOUT_MS ? MIN_TIMEOUT_MS : timeout_ms;
    timeout_ms = timeout_ms > MAX_TIMEOUT_MS ? MAX_TIMEOUT_MS : timeout_ms;
    operation.deadline_ms = clock_get_monotonic_ms() + timeout_ms;
    return operation;
}

/* A backend's error may have ended its transaction, so it fails the whole group. Returns whether
 * `call` may continue: `succeeded`, unless its group has failed. */
static bool propagate_backend_error(struct call *call, bool succeeded)
{
    const struct store_operation *group = group_commit_get_current();
    if (!group)
        return succeeded;
    if (!succeeded && group->call->error.kind == ERROR_NONE)
        call_fail(group->call, call->error.kind, "%s", call->error.message);
    return group->call->error.kind == ERROR_NONE ||
           call_fail(call, group->call->error.kind, "%s", group->call->error.message);
}

int store_get_timeout_ms(const struct store_operation *operation)
{
    int64_t remaining_ms = operation->deadline_ms - clock_get_monotonic_ms();
    return remaining_ms > 1 ? (int)remaining_ms : 1;
}

bool store_add_result(struct store_operation *operation, struct span key, struct span value,
                      uint64_t version)
{
    struct arena *arena = operation->call->arena;
    bool needs_reservation = operation->range || value.len > MAX_UNRESERVED_BYTES;
    if (needs_reservation &&
        !arena_reserve(arena, key.len + value.len + sizeof(struct store_entry)))
        return call_fail_busy(operation->call);
    ARENA_PUSH(arena, operation->results, operation->result_count) = (struct store_entry){
        arena_copy(arena, key), {arena_copy(arena, value), value.len}, version};
    return true;
}

void store_mark_outcome_unknown(struct call *call)
{
    write_tracker_record(call);
    write_tracker_mark_unknown(call);
}

bool store_fail_newer_format(struct call *call, const char *location, int64_t format)
{
    return call_fail(call, ERROR_UNREACHABLE,
                     "The store in %s has format %jd, from a newer solua, and this one supports "
                     "formats up to %d; upgrade solua",
                     location, (intmax_t)format, STORE_FORMAT);
}

bool store_fail_locked(struct call *call)
{
    return call_fail(call, ERROR_BUSY,
                     "The store stayed locked until the operation timed out; retry later");
}

static bool check_key(struct call *call, const char *key)
{
    struct span bytes = span_from_string(key);
    if (bytes.len > STORE_MAX_KEY_BYTES)
        return call_fail(call, ERROR_LIMIT, "A key in the store may have %d bytes, not %zu",
                         STORE_MAX_KEY_BYTES, bytes.len);
    return (bytes.len && utf8_is_valid(bytes)) ||
           call_fail(call, ERROR_INVALID,
                     "A key in the store must be UTF-8 text, and not empty; received \"%s\"",
                     string_format_excerpt(call->arena, bytes, 40));
}

bool store_get(struct store_entry *out, struct call *call, const char *namespace, const char *key)
{
    struct store_operation operation = create_operation(call, namespace, key);
    if (!check_key(call, key) || !propagate_backend_error(call, true) ||
        !propagate_backend_error(call, get_backend()->read(&operation)))
        return false;
    *out = operation.result_count ? *operation.results : (struct store_entry){.key = key};
    return true;
}

struct store_range store_get_prefix_range(struct arena *arena, const char *prefix)
{
    /* UTF-8 never contains the byte FF. */
    return (struct store_range){.first = prefix, .end = arena_format(arena, "%s\xff", prefix)};
}

bool store_scan(struct store_entry **out, size_t *count, struct call *call, const char *namespace,
                const struct store_range *range)
{
    assert(!group_commit_get_current());
    struct store_operation operation = create_operation(call, namespace, nullptr);
    operation.range = range;
    if (!get_backend()->read(&operation))
        return false;
    *out = operation.results;
    *count = operation.result_count;
    return true;
}

bool store_list(struct store_entry **out, size_t *count, struct call *call, const char *namespace,
                const char *prefix)
{
    struct store_range range = store_get_prefix_range(call->arena, prefix);
    return (!*prefix || check_key(call, prefix)) && store_scan(out, count, call, namespace, &range);
}

struct single_write {
    const char *namespace;
    struct store_entry entry;
    int64_t ttl_ms;
    enum store_result result;
};

static bool apply_write(struct call *call, void *context)
{
    struct single_write *write = context;
    struct store_operation operation = create_operation(call, write->namespace, write->entry.key);
    if (!propagate_backend_error(call, true))
        return false;
    write->result = get_backend()->write(&operation, &write->entry, write->ttl_ms);
    return propagate_backend_error(call, write->result != STORE_FAILED);
}

static enum store_result write_entry(struct call *call, const char *namespace,
                                     struct store_entry *entry, int64_t ttl_ms)
{
    struct single_write write = {namespace, *entry, ttl_ms, STORE_FAILED};
    bool needs_transaction = get_backend()->writes_need_transaction && !group_commit_get_current();
    if (!check_key(call, entry->key) ||
        !(needs_transaction ? store_transact(call, apply_write, &write)
                            : apply_write(call, &write)))
        return STORE_FAILED;
    entry->version = write.entry.version;
    return write.result;
}

enum store_result store_put(struct call *call, const char *namespace, struct store_entry *entry,
                            int64_t ttl_ms)
{
    if (entry->value.len > STORE_MAX_VALUE_BYTES) {
        call_fail(call, ERROR_LIMIT, "A value in the store may have %d bytes, not %zu",
                  STORE_MAX_VALUE_BYTES, entry->value.len);
        return STORE_FAILED;
    }
    if (!entry->value.data)
        entry->value = SPAN("");
    return write_entry(call, namespace, entry, ttl_ms);
}

bool store_set(struct call *call, const char *namespace, const char *key, struct span value,
               int64_t ttl_ms)
{
    struct store_entry entry = {key, value, STORE_ANY_VERSION};
    return store_put(call, namespace, &entry, ttl_ms) == STORE_OK;
}

enum store_result store_delete(struct call *call, const char *namespace, const char *key,
                               uint64_t version)
{
    return write_entry(call, namespace, &(struct store_entry){.key = key, .version = version}, 0);
}

bool store_transact(struct call *call, store_transaction_body *body, void *context)
{
    assert(!group_commit_get_current());
    struct store_operation operation = create_operation(call, nullptr, nullptr);
    return group_commit_run(get_backend(), &operation, body, context);
}

bool store_upgrade_format(struct call *call)
{
    return propagate_backend_error(call, true) &&
           propagate_backend_error(call, get_backend()->upgrade_format(group_commit_get_current()));
}

bool store_check(struct store_health *out, struct call *call, bool check_integrity)
{
    struct store_operation operation = create_operation(call, "health", "");
    *out = (struct store_health){.kind = get_backend()->name};
    return get_backend()->check(out, &operation, check_integrity);
}

void store_reset_in_memory()
{
    database_reset_in_memory();
}

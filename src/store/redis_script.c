#include "store/redis_script.h"
#include "base/embedded.h"
#include "base/string.h"
#include "store/redis_connection.h"

enum { FIXED_ARGUMENT_COUNT = 5 };

static struct span format_integer(const struct store_operation *operation, uint64_t number)
{
    return span_from_string(arena_format(operation->call->arena, "%ju", (uintmax_t)number));
}

/* `arguments` start with the name of an operation of redis.lua. */
static redisReply *run_script(struct store_operation *operation, const struct span *arguments,
                              size_t count, bool is_write)
{
    struct span command[REDIS_MAX_ARGUMENTS] = {SPAN("EVAL"), embedded_find("store/redis.lua"),
                                                SPAN("1"), SPAN("solua:meta"),
                                                format_integer(operation, STORE_FORMAT)};
    memcpy(command + FIXED_ARGUMENT_COUNT, arguments, count * sizeof *arguments);
    redisReply *response = redis_send(operation, command, FIXED_ARGUMENT_COUNT + count, is_write);
    if (!response || response->type != REDIS_REPLY_INTEGER)
        return response;
    store_fail_newer_format(operation->call, "Redis", response->integer);
    freeReplyObject(response);
    return nullptr;
}

static bool fail_corrupt(struct call *call)
{
    return call_fail(call, ERROR_UNREACHABLE,
                     "The store in Redis is corrupt: it returned data that solua did not write");
}

/* Parses the second element of `pair`, "version:value". `entry->value` points into it. */
static bool parse_record(struct store_entry *entry, struct call *call, const redisReply *pair)
{
    struct span digits = {};
    entry->value = pair->elements == 2 ? redis_get_string(pair->element[1]) : SPAN("");
    string_split(&digits, &entry->value, ':');
    return (entry->value.data && string_to_unsigned(&entry->version, digits)) || fail_corrupt(call);
}

static redisReply *run_read(struct store_operation *operation)
{
    const struct store_range *range = operation->range;
    struct span namespace = span_from_string(operation->namespace);
    if (!range) {
        const struct span arguments[] = {SPAN("get"), namespace, span_from_string(operation->key)};
        return run_script(operation, arguments, COUNT(arguments), false);
    }
    const struct span arguments[] = {SPAN("scan"),
                                     namespace,
                                     span_from_string(range->first),
                                     span_from_string(range->end),
                                     format_integer(operation, range->max_count),
                                     range->descending ? SPAN("descending") : SPAN("ascending")};
    return run_script(operation, arguments, COUNT(arguments), false);
}

bool redis_script_read(struct store_operation *operation)
{
    redisReply *response = run_read(operation);
    bool ok = response && (response->type == REDIS_REPLY_ARRAY || fail_corrupt(operation->call));
    for (size_t i = 0; ok && i < response->elements; i++) {
        const redisReply *pair = response->element[i];
        struct store_entry entry = {};
        ok = parse_record(&entry, operation->call, pair) &&
             store_add_result(operation, redis_get_string(pair->element[0]), entry.value,
                              entry.version);
    }
    freeReplyObject(response);
    return ok;
}

static struct span encode_changes(const struct store_operation *operation,
                                  const struct redis_change *changes, size_t count)
{
    static const char *const action_names[] = {"check", "put", "delete", "upgrade"};
    struct buffer out = {.arena = operation->call->arena};
    for (const struct redis_change *change = changes; change < changes + count; change++) {
        bool is_put = change->action == REDIS_PUT;
        const struct span fields[] = {
            span_from_string(action_names[change->action]), span_from_string(change->namespace),
            span_from_string(change->entry.key),
            format_integer(operation, is_put ? (uint64_t)change->ttl_ms : change->entry.version),
            is_put ? change->entry.value : SPAN("")};
        for (size_t i = 0; i < COUNT(fields); i++) {
            buffer_append_unsigned(&out, fields[i].len);
            buffer_append_byte(&out, ':');
            buffer_append(&out, fields[i]);
        }
    }
    return buffer_to_span(&out);
}

static bool apply_conflicts(struct redis_change *changes, size_t count, struct call *call,
                            const redisReply *conflicts)
{
    for (size_t i = 0; i < conflicts->elements; i++) {
        const redisReply *pair = conflicts->element[i];
        struct store_entry present = {};
        if (!parse_record(&present, call, pair))
            return false;
        if ((size_t)pair->element[0]->integer >= count)
            return fail_corrupt(call);
        struct store_entry *entry = &changes[pair->element[0]->integer].entry;
        entry->version = present.version;
        entry->value =
            present.version == STORE_ABSENT
                ? (struct span){}
                : (struct span){arena_copy(call->arena, present.value), present.value.len};
    }
    return true;
}

enum store_result redis_script_commit(uint64_t *version, struct store_operation *operation,
                                      struct redis_change *changes, size_t count)
{
    const struct span arguments[] = {SPAN("commit"), encode_changes(operation, changes, count)};
    bool is_write = count && changes[count - 1].action != REDIS_CHECK;
    redisReply *response = run_script(operation, arguments, COUNT(arguments), is_write);
    if (!response)
        return STORE_FAILED;
    enum store_result result = STORE_OK;
    if (response->type == REDIS_REPLY_ARRAY) {
        bool ok = apply_conflicts(changes, count, operation->call, response);
        result = ok ? STORE_CONFLICT : STORE_FAILED;
    } else if (!string_to_unsigned(version, redis_get_string(response))) {
        fail_corrupt(operation->call);
        store_mark_outcome_unknown(operation->call);
        result = STORE_FAILED;
    }
    freeReplyObject(response);
    return result;
}

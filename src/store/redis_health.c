#include "store/redis_health.h"
#include "base/string.h"
#include "store/redis_connection.h"
#include "store/redis_script.h"

/* Returns the value of the line "name:value" in `info`, or "unknown". */
static const char *get_info_field(struct arena *arena, const redisReply *info, const char *name)
{
    for (struct span line, field, remainder = redis_get_string(info);
         string_split(&line, &remainder, '\n');)
        if (string_split(&field, &line, ':') && line.data && span_equals_string(field, name))
            return string_format_excerpt(arena, string_trim(line), 40);
    return "unknown";
}

/* Hosted services often reject CONFIG, which is no failure of the store. */
static const char *read_appendfsync(const struct store_operation *operation)
{
    const struct span command[] = {SPAN("CONFIG"), SPAN("GET"), SPAN("appendfsync")};
    struct call child_call = call_create_child(operation->call, 0);
    struct store_operation child_operation = {.call = &child_call,
                                              .deadline_ms = operation->deadline_ms};
    redisReply *response = redis_send(&child_operation, command, COUNT(command), false);
    const char *value =
        response && response->elements == 2
            ? string_format_excerpt(child_call.arena, redis_get_string(response->element[1]), 40)
            : "unknown";
    freeReplyObject(response);
    return value;
}

static void describe_configuration(struct store_health *out, struct store_operation *operation,
                                   const redisReply *info)
{
    struct arena *arena = operation->call->arena;
    const char *aof_enabled = get_info_field(arena, info, "aof_enabled");
    const struct {
        const char *name, *actual, *required;
    } options[] = {
        {"appendonly", strcmp(aof_enabled, "1") == 0 ? "yes" : "no", "yes"},
        {"appendfsync", read_appendfsync(operation), "always"},
        {"maxmemory-policy", get_info_field(arena, info, "maxmemory_policy"), "noeviction"},
    };
    struct buffer detail = {.arena = arena}, warning = {.arena = arena};
    buffer_append_format(&detail, "version %s", get_info_field(arena, info, "redis_version"));
    for (size_t i = 0; i < COUNT(options); i++) {
        buffer_append_format(&detail, ", %s %s", options[i].name, options[i].actual);
        if (strcmp(options[i].actual, options[i].required) != 0)
            buffer_append_format(
                &warning, "%s `%s %s`",
                warning.len ? "," : "Redis may lose values that it has acknowledged; set",
                options[i].name, options[i].required);
    }
    out->detail = buffer_to_span(&detail).data;
    out->warning = warning.len ? buffer_to_span(&warning).data : nullptr;
}

static bool check_writable(struct call *call, const redisReply *info)
{
    if (strcmp(get_info_field(call->arena, info, "role"), "slave") == 0)
        return call_fail(call, ERROR_UNREACHABLE,
                         "The store's Redis is a replica; point SOLUA_STORE at the primary");
    return strcmp(get_info_field(call->arena, info, "aof_last_write_status"), "err") != 0 ||
           call_fail(call, ERROR_UNREACHABLE, "The store's Redis cannot write to its disk");
}

bool redis_check_health(struct store_health *out, struct store_operation *operation, bool)
{
    redisReply *info =
        redis_script_read(operation) ? redis_send(operation, &SPAN("INFO"), 1, false) : nullptr;
    if (!info)
        return false;
    describe_configuration(out, operation, info);
    bool ok = check_writable(operation->call, info);
    freeReplyObject(info);
    return ok;
}

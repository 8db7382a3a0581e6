#include "event/outbox.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "core/log.h"
#include "json/write.h"
#include <sodium.h>

/* Keys are "DUE_TIME/ID", so that a scan finds the due events alone. */
#define NAMESPACE "events"
/* Keys are "TYPE/HOUR", and values the number of undelivered events. A flood of one type therefore
 * displaces no other, and a count expires with its events. */
#define COUNT_NAMESPACE "event-counts"
#define THROTTLE_NAMESPACE "event-throttles"

enum { HOUR_MS = 3'600'000, RETENTION_MS = 24 * HOUR_MS, MAX_HOURLY_BACKLOG = 1000 };
enum { ID_BYTES = 16, MAX_TEXT_BYTES = 1000, MAX_ADDRESS_BYTES = 44, STORE_TIMEOUT_MS = 1000 };

/* Omits each run of base64 that is longer than an address: it may be a review secret or a signed
 * transaction. */
static const char *sanitize_text(struct arena *arena, const char *text)
{
    static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct buffer out = {.arena = arena};
    for (size_t length; *text; text += length) {
        length = strspn(text, base64);
        length += !length;
        buffer_append(&out,
                      length > MAX_ADDRESS_BYTES ? SPAN("[omitted]") : (struct span){text, length});
    }
    return string_format_excerpt(arena, buffer_to_span(&out), MAX_TEXT_BYTES);
}

/* Slack reads <!channel>, <@user> and <url|label> in any text. */
static const char *escape_for_slack(struct arena *arena, const char *text)
{
    struct buffer out = {.arena = arena};
    for (; *text; text++)
        buffer_append(&out, *text == '&'   ? SPAN("&amp;")
                            : *text == '<' ? SPAN("&lt;")
                            : *text == '>' ? SPAN("&gt;")
                                           : (struct span){text, 1});
    return buffer_to_span(&out).data;
}

static cJSON *build_payload(struct arena *arena, const struct event *event, int64_t now_ms)
{
    char time[CLOCK_STRING_SIZE];
    cJSON *payload = json_new_object(arena);
    json_add_string(arena, payload, "type", event->type);
    json_add_string(arena, payload, "timestamp", clock_format(time, now_ms));
    json_add_string(arena, payload, "text",
                    escape_for_slack(arena, sanitize_text(arena, event->text)));
    json_add_boolean(arena, payload, "mrkdwn", false);
    cJSON *data = json_add(payload, "data", json_new_object(arena));
    for (const char *const *field = event->fields; *field; field++) {
        const cJSON *value = json_get(event->source, *field);
        if (cJSON_IsString(value))
            json_add_string(arena, data, *field, sanitize_text(arena, value->valuestring));
        else if (json_is_number(value))
            json_add(data, *field, json_copy(arena, value));
    }
    return payload;
}

/* Adds `change` to the count `key`, and sets `*is_full` instead if that would exceed the bound. */
static bool adjust_count(bool *is_full, struct call *call, const char *key, int change)
{
    struct store_entry entry;
    uint64_t count;
    if (!store_get(&entry, call, COUNT_NAMESPACE, key))
        return false;
    if (!string_to_unsigned(&count, entry.value))
        count = 0;
    *is_full = change > 0 && count >= MAX_HOURLY_BACKLOG;
    if (*is_full || (change < 0 && !count))
        return true;
    entry.value = span_from_string(arena_format(call->arena, "%jd", (intmax_t)count + change));
    return store_put(call, COUNT_NAMESPACE, &entry, RETENTION_MS) == STORE_OK;
}

static const char *format_key(struct arena *arena, int64_t due_ms, const char *id)
{
    return arena_format(arena, "%012jx/%s", (uintmax_t)due_ms, id);
}

bool outbox_append(struct call *call, const struct event *event)
{
    struct arena *arena = call->arena;
    int64_t now_ms = call_get_unix_ms(call);
    const char *count_key = arena_format(arena, "%s/%jd", event->type, (intmax_t)now_ms / HOUR_MS);
    bool is_full;
    if (!adjust_count(&is_full, call, count_key, 1))
        return false;
    if (is_full)
        return true;
    char random[ID_BYTES];
    randombytes_buf(random, sizeof random);
    const char *id =
        arena_format(arena, "msg_%s", hex_encode(arena, (struct span){random, sizeof random}));
    cJSON *record = json_new_object(arena);
    json_add_string(arena, record, "id", id);
    json_add_string(arena, record, "countKey", count_key);
    json_add(record, "createdAt", json_new_signed(arena, now_ms));
    json_add(record, "attempts", json_new_unsigned(arena, 0));
    json_add(record, "payload", build_payload(arena, event, now_ms));
    struct store_entry entry = {format_key(arena, now_ms, id), json_print(arena, record),
                                STORE_ANY_VERSION};
    return store_put(call, NAMESPACE, &entry, RETENTION_MS) == STORE_OK;
}

struct throttled_event {
    const struct event *event;
    const char *key;
    int64_t interval_ms;
};

static bool append_throttled(struct call *call, void *context)
{
    const struct throttled_event *throttled = context;
    struct store_entry marker = {throttled->key, SPAN(""), STORE_ABSENT};
    enum store_result result = store_put(call, THROTTLE_NAMESPACE, &marker, throttled->interval_ms);
    return result == STORE_CONFLICT ||
           (result == STORE_OK && outbox_append(call, throttled->event));
}

void outbox_append_throttled(const struct call *call, const struct event *event, const char *key,
                             int64_t interval_ms)
{
    struct call child = call_create_child(call, STORE_TIMEOUT_MS);
    struct store_entry marker;
    if (!store_get(&marker, &child, THROTTLE_NAMESPACE, key) ||
        (!marker.value.data && !store_transact(&child, append_throttled,
                                               &(struct throttled_event){event, key, interval_ms})))
        log_event(LOG_ERROR, "cannot queue an event", "type", event->type, "reason",
                  child.error.message, nullptr);
}

struct item_move {
    const struct outbox_item *item;
    const char *key; /* nullptr to remove it */
    bool has_conflict;
};

/* No key is used twice, so whoever deletes the old one owns the event. */
static bool move_item(struct call *call, void *context)
{
    struct item_move *move = context;
    const struct outbox_item *item = move->item;
    struct store_entry entry;
    if (!store_get(&entry, call, NAMESPACE, item->stored.key))
        return false;
    if ((move->has_conflict = !entry.value.data))
        return true;
    if (store_delete(call, NAMESPACE, entry.key, STORE_ANY_VERSION) != STORE_OK)
        return false;
    if (!move->key)
        return adjust_count(&(bool){}, call, json_get_string(item->record, "countKey"), -1);
    int64_t ttl_ms = (int64_t)item->created_ms + RETENTION_MS - call_get_unix_ms(call);
    entry =
        (struct store_entry){move->key, json_print(call->arena, item->record), STORE_ANY_VERSION};
    return store_put(call, NAMESPACE, &entry, ttl_ms > 0 ? ttl_ms : 1) == STORE_OK;
}

bool outbox_reschedule(struct outbox_item *item, struct call *call, int64_t delay_ms)
{
    struct item_move move = {
        .item = item, .key = format_key(call->arena, call_get_unix_ms(call) + delay_ms, item->id)};
    if (!store_transact(call, move_item, &move))
        return false;
    item->stored.key = move.key;
    item->id = move.has_conflict ? nullptr : item->id;
    return true;
}

bool outbox_remove(struct outbox_item *item, struct call *call)
{
    return store_transact(call, move_item, &(struct item_move){.item = item});
}

static bool decode_item(struct outbox_item *out, struct arena *arena, struct json_error *error)
{
    cJSON *record = out->record = json_parse_lenient(arena, out->stored.value, error);
    out->payload = json_print(arena, json_get(record, "payload"));
    return json_get_string(record, "countKey") &&
           json_to_unsigned(&out->created_ms, json_get(record, "createdAt")) &&
           json_to_unsigned(&out->attempt_count, json_get(record, "attempts")) &&
           (out->id = json_get_string(record, "id"));
}

bool outbox_lease(struct outbox_item *out, struct call *call, int64_t lease_ms)
{
    struct store_range due = {
        .first = "", .end = format_key(call->arena, call_get_unix_ms(call), "~"), .max_count = 1};
    struct store_entry *entries;
    struct json_error error = {};
    size_t count;
    *out = (struct outbox_item){};
    if (!store_scan(&entries, &count, call, NAMESPACE, &due))
        return false;
    if (!count)
        return true;
    out->stored = *entries;
    if (!decode_item(out, call->arena, &error)) {
        if (error.over_budget)
            return call_fail_busy(call);
        log_event(LOG_ERROR, "discarding a corrupt event", "key", entries->key, nullptr);
        return store_delete(call, NAMESPACE, entries->key, entries->version) != STORE_FAILED;
    }
    json_assign(json_get(out->record, "attempts"),
                json_new_unsigned(call->arena, ++out->attempt_count));
    return outbox_reschedule(out, call, lease_ms);
}

#include "approval/record.h"
#include "base/os/clock.h"
#include "journal/entry.h"
#include "journal/events.h"
#include "json/write.h"

#define NAMESPACE "approvals"
#define INDEX_NAMESPACE "approvals-open"

enum { RETENTION_MS = 7 * 24 * 3'600'000 };

bool approval_is_open(const cJSON *record)
{
    return json_member_equals(record, "status", "pending") ||
           json_member_equals(record, "status", "running");
}

bool approval_is_requester(const cJSON *record, const struct caller *caller)
{
    return json_member_equals(record, "caller", caller->name) &&
           (caller->token_key || json_member_equals(record, "role", role_names[caller->role]));
}

void approval_set_member(cJSON *object, const char *name, cJSON *value)
{
    cJSON *previous = json_get(object, name);
    if (previous && value)
        json_assign(previous, value);
    else if (previous)
        json_remove(object, previous);
    else if (value)
        json_add(object, name, value);
}

cJSON *approval_build_public(struct arena *arena, const cJSON *record)
{
    cJSON *copy = json_copy_members(arena, record);
    approval_set_member(copy, "internal", nullptr);
    return copy;
}

void approval_set_time(cJSON *object, const struct call *call, const char *name, int64_t delay_ms)
{
    char time[CLOCK_STRING_SIZE];
    clock_format(time, call_get_unix_ms(call) + delay_ms);
    approval_set_member(object, name, json_new_string(call->arena, time));
}

void approval_set_status(cJSON *record, const struct call *call, const char *status)
{
    approval_set_member(record, "status", json_new_string(call->arena, status));
    if (!approval_is_open(record))
        approval_set_time(record, call, "endedAt", 0);
}

/* Returns when the open `record` ends by itself. */
static const char *get_due_time(const cJSON *record)
{
    return json_member_equals(record, "status", "running")
               ? json_get_string(json_get(record, "internal"), "runDeadline")
               : json_get_string(record, "expiresAt");
}

static bool has_passed(const struct call *call, const char *time)
{
    char now[CLOCK_STRING_SIZE];
    return !time || strcmp(time, clock_format(now, call_get_unix_ms(call))) <= 0;
}

/* Returns the object in `value`, or nullptr if the call has failed. */
static cJSON *parse_object(struct call *call, struct span value)
{
    struct json_error error = {};
    cJSON *object = json_parse_lenient(call->arena, value, &error);
    if (cJSON_IsObject(object))
        return object;
    if (error.over_budget)
        call_fail_busy(call);
    else
        call_fail(call, ERROR_UNREACHABLE, "A stored approval is corrupt");
    return nullptr;
}

static bool read_record(cJSON **out, struct call *call, const char *id)
{
    static const char *const required_fields[] = {
        "approvalId", "status", "caller", "role", "tool", "reason", "expiresAt", "holdEntryId"};
    struct store_entry entry = {};
    *out = nullptr;
    if (*id && strlen(id) <= STORE_MAX_KEY_BYTES && !store_get(&entry, call, NAMESPACE, id))
        return false;
    if (!entry.value.data || !(*out = parse_object(call, entry.value)))
        return !entry.value.data;
    bool is_valid = cJSON_IsObject(json_get(*out, "internal"));
    for (size_t i = 0; i < COUNT(required_fields); i++)
        is_valid &= json_get_string(*out, required_fields[i]) != nullptr;
    return is_valid || call_fail(call, ERROR_UNREACHABLE, "The stored approval %s is corrupt", id);
}

cJSON *approval_load_index(struct call *call, const char *caller_name)
{
    struct store_entry entry;
    if (!store_get(&entry, call, INDEX_NAMESPACE, caller_name))
        return nullptr;
    return entry.value.data ? parse_object(call, entry.value) : json_new_object(call->arena);
}

static bool update_index(struct call *call, const cJSON *record)
{
    const char *caller_name = json_get_string(record, "caller");
    cJSON *index = approval_load_index(call, caller_name), *item = json_new_object(call->arena);
    if (!index)
        return false;
    json_add_string(call->arena, item, "fingerprint",
                    json_get_string(json_get(record, "internal"), "fingerprint"));
    json_add_string(call->arena, item, "dueAt", get_due_time(record));
    approval_set_member(index, json_get_string(record, "approvalId"),
                        approval_is_open(record) ? item : nullptr);
    struct store_entry entry = {caller_name, json_print(call->arena, index), STORE_ANY_VERSION};
    return (index->child
                ? store_put(call, INDEX_NAMESPACE, &entry, 0)
                : store_delete(call, INDEX_NAMESPACE, caller_name, STORE_ANY_VERSION)) == STORE_OK;
}

static bool close_hold_entry(struct call *call, const cJSON *record)
{
    const char *status = json_get_string(record, "status");
    cJSON *entry, *changes = json_new_object(call->arena);
    /* The entry of the run, and not this one, has the outcome of the tool. */
    enum journal_status entry_status =
        json_get(record, "runEntryId") ? JOURNAL_SUCCEEDED : JOURNAL_FAILED;
    json_add_string(call->arena, changes, "status", journal_status_names[entry_status]);
    json_add_string(call->arena, changes, "approvalStatus", status);
    json_add_string(call->arena, changes, "decidedBy", json_get_string(record, "decidedBy"));
    return journal_entry_load(&entry, call, json_get_string(record, "holdEntryId")) &&
           (!entry || journal_entry_save(call, entry, changes));
}

bool approval_append_event(struct call *call, const cJSON *record)
{
    cJSON *source = json_copy_members(call->arena, record);
    JSON_FOR_EACH (detail, json_get(record, "details"))
        if (!json_get(source, detail->string) && journal_is_payment_field(detail->string))
            json_add(source, detail->string, json_copy(call->arena, detail));
    return journal_append_approval_event(call, source, approval_is_open(record));
}

bool approval_save(struct call *call, const cJSON *record)
{
    bool is_open = approval_is_open(record);
    struct store_entry entry = {json_get_string(record, "approvalId"),
                                json_print(call->arena, record), STORE_ANY_VERSION};
    return store_put(call, NAMESPACE, &entry, is_open ? 0 : RETENTION_MS) == STORE_OK &&
           update_index(call, record) &&
           (is_open || (close_hold_entry(call, record) && approval_append_event(call, record)));
}

static bool is_due(const struct call *call, const cJSON *record)
{
    return approval_is_open(record) && has_passed(call, get_due_time(record));
}

bool approval_load(cJSON **out, struct call *call, const char *id)
{
    if (!read_record(out, call, id))
        return false;
    cJSON *record = *out;
    if (!is_due(call, record))
        return true;
    if (json_get_boolean(json_get(record, "internal"), "hasWritten")) {
        approval_set_status(record, call, "outcome_unknown");
    } else {
        bool has_expired = has_passed(call, json_get_string(record, "expiresAt"));
        approval_set_status(record, call, has_expired ? "expired" : "pending");
        approval_set_member(record, "decidedBy", nullptr);
        approval_set_member(record, "runEntryId", nullptr);
    }
    return approval_save(call, record);
}

struct lookup {
    cJSON **out;
    const char *id;
};

static bool run_lookup(struct call *call, void *context)
{
    const struct lookup *lookup = context;
    return approval_load(lookup->out, call, lookup->id);
}

bool approval_get(cJSON **out, struct call *call, const char *id)
{
    return read_record(out, call, id) &&
           (!is_due(call, *out) || store_transact(call, run_lookup, &(struct lookup){out, id}));
}

cJSON *approval_list_open(struct call *call, const char *caller_name, bool due_only)
{
    struct store_entry *entries;
    size_t count;
    if (!store_list(&entries, &count, call, INDEX_NAMESPACE, caller_name ? caller_name : ""))
        return nullptr;
    cJSON *records = json_new_array(call->arena), *record;
    for (size_t i = 0; i < count; i++) {
        if (caller_name && strcmp(entries[i].key, caller_name) != 0)
            continue;
        const cJSON *index = parse_object(call, entries[i].value);
        if (!index)
            return nullptr;
        JSON_FOR_EACH (item, index) {
            if (due_only && !has_passed(call, json_get_string(item, "dueAt")))
                continue;
            if (!approval_get(&record, call, item->string))
                return nullptr;
            if (approval_is_open(record))
                json_push(records, record);
        }
    }
    return records;
}

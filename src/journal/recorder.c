#include "journal/recorder.h"
#include "auth/freeze.h"
#include "base/os/clock.h"
#include "core/log.h"

enum { STORE_TIMEOUT_MS = 5000, CRITICAL_STORE_TIMEOUT_MS = 500 };

/* A write that directly follows its reservation relies on the freeze check of that transaction. */
enum { FREEZE_CHECK_VALIDITY_MS = 2 };

/* The entries that one response reports on. */
struct delivery_list {
    struct arena *arena;
    const char **ids;
    size_t count;
};

static void add_time(struct arena *arena, cJSON *object, const char *name, int64_t unix_ms)
{
    char time[CLOCK_STRING_SIZE];
    json_add_string(arena, object, name, clock_format(time, unix_ms));
}

static struct call create_store_call(const struct call *call, int64_t timeout_ms)
{
    struct call child = call_create_child(call, timeout_ms);
    child.caller = call->caller;
    child.permissions = call->permissions;
    return child;
}

struct recorder *recorder_get_current(const struct call *call)
{
    return (struct recorder *)call->write_gate;
}

/* Stores the entries of `recorder` and its ancestors that are not stored yet. */
static bool store_new_entries(struct call *call, void *recorder)
{
    for (const struct recorder *item = recorder; item && !item->is_stored; item = item->parent)
        if (!journal_entry_save(call, nullptr, item->entry))
            return false;
    return true;
}

struct guarded_body {
    struct recorder *parent;
    store_transaction_body *body;
    void *context;
};

static bool run_guarded_body(struct call *call, void *context)
{
    const struct guarded_body *guarded = context;
    /* The freeze is checked last, so that a frozen caller still gets the replay of a payment. */
    return store_new_entries(call, guarded->parent) && guarded->body(call, guarded->context) &&
           freeze_check_write(call);
}

static bool fail_unconfirmed(struct call *call)
{
    return call_fail(call, ERROR_UNREACHABLE,
                     "The store did not confirm the journal entry, so nothing was sent");
}

static bool copy_store_error(struct call *call, const struct call *store_call)
{
    call->error = store_call->error;
    return call->error.kind == ERROR_OUTCOME_UNKNOWN && fail_unconfirmed(call);
}

/* A tool may catch the error and write again, which would overwrite the stored reservation. */
static bool check_confirmed(const struct recorder *recorder, struct call *call)
{
    for (const struct recorder *item = recorder; item; item = item->parent)
        if (item->is_unconfirmed)
            return fail_unconfirmed(call);
    return true;
}

bool recorder_transact(struct recorder *recorder, struct call *call, store_transaction_body *body,
                       void *context)
{
    struct call store_call = create_store_call(
        call, recorder->is_critical ? CRITICAL_STORE_TIMEOUT_MS : call_get_remaining_ms(call));
    struct guarded_body guarded = {recorder->parent, body, context};
    if (!check_confirmed(recorder, call))
        return false;
    if (!store_transact(&store_call, run_guarded_body, &guarded)) {
        enum error_kind kind = store_call.error.kind;
        recorder->is_unconfirmed = kind == ERROR_OUTCOME_UNKNOWN;
        recorder->has_store_failed =
            recorder->is_unconfirmed || kind == ERROR_UNREACHABLE || kind == ERROR_BUSY;
        return copy_store_error(call, &store_call);
    }
    for (struct recorder *item = recorder; item; item = item->parent)
        item->is_stored = true;
    recorder->freeze_check_expiry_ms = clock_get_monotonic_ms() + FREEZE_CHECK_VALIDITY_MS;
    return true;
}

static bool store_own_entry(struct call *call, void *context)
{
    return journal_entry_save(call, nullptr, ((const struct recorder *)context)->entry);
}

static bool open_gate(struct call *call)
{
    struct recorder *recorder = recorder_get_current(call);
    if (recorder->is_critical && recorder->is_stored)
        return true;
    if (recorder->is_stored) {
        struct call store_call = create_store_call(call, call_get_remaining_ms(call));
        return check_confirmed(recorder, call) &&
               (clock_get_monotonic_ms() < recorder->freeze_check_expiry_ms ||
                freeze_check_write(&store_call) || copy_store_error(call, &store_call));
    }
    if (recorder_transact(recorder, call, store_own_entry, recorder))
        return true;
    if (!recorder->is_critical || call->error.kind == ERROR_UNAUTHORIZED)
        return false;
    call->error = (struct call_error){};
    return true;
}

void recorder_begin(struct recorder *out, struct call *call, const char *tool, bool is_critical)
{
    struct arena *arena = call->arena;
    struct recorder *parent = recorder_get_current(call);
    int64_t now_ms = call_get_unix_ms(call);
    const char *id = journal_generate_id(arena, now_ms);
    if (!parent && !call->deliveries) {
        /* A read tool's script may be the caller, and its arena is freed before the response. */
        struct arena *list_arena = call->root_arena ? call->root_arena : arena;
        call->deliveries = ARENA_NEW(list_arena, struct delivery_list, 1);
        call->deliveries->arena = list_arena;
    }
    *out = (struct recorder){.gate.open = open_gate,
                             .parent = parent,
                             .arena = arena,
                             .deliveries = call->deliveries,
                             .entry = json_new_object(arena),
                             .changes = json_new_object(arena),
                             .is_critical = is_critical && call->caller->role == ROLE_OPERATOR};
    json_add_string(arena, out->entry, "id", id);
    add_time(arena, out->entry, "time", now_ms);
    json_add_string(arena, out->entry, "caller", call->caller->name);
    json_add_string(arena, out->entry, "role", role_names[call->caller->role]);
    json_add_string(arena, out->entry, "tool", tool);
    json_add_string(arena, out->entry, "traceId", call->trace_id);
    json_add_string(arena, out->entry, "parentId",
                    parent ? json_get_string(parent->entry, "id") : nullptr);
    json_add_string(arena, out->entry, "status", journal_status_names[JOURNAL_PENDING]);
    add_time(arena, out->entry, "deadline", now_ms + call_get_remaining_ms(call));
    call->write_gate = &out->gate;
}

/* Unless the tool recorded a status itself, its success settles the whole reservation, and a
 * definite failure releases it. */
static void add_outcome(struct recorder *recorder, const struct call *call, enum error_kind kind)
{
    struct arena *arena = recorder->arena;
    cJSON *changes = recorder->changes;
    const cJSON *reserved = json_get(recorder->entry, "reserved");
    add_time(arena, changes, "endedAt", call_get_unix_ms(call));
    if (kind != ERROR_NONE)
        json_add_string(arena, changes, "errorKind", error_kind_names[kind]);
    if (kind != ERROR_NONE && !json_get(changes, "reason"))
        json_add_string(arena, changes, "reason", call->error.message);
    if (json_get(changes, "status"))
        return;
    enum journal_status status = kind == ERROR_NONE              ? JOURNAL_SUCCEEDED
                                 : kind == ERROR_OUTCOME_UNKNOWN ? JOURNAL_OUTCOME_UNKNOWN
                                                                 : JOURNAL_FAILED;
    json_add_string(arena, changes, "status", journal_status_names[status]);
    if (reserved && !json_get(changes, "outflow") && status != JOURNAL_OUTCOME_UNKNOWN)
        json_add(changes, "outflow",
                 status == JOURNAL_SUCCEEDED ? json_copy(arena, reserved) : json_new_object(arena));
}

/* An entry may be stored although `is_stored` is false: the store's response may have been lost. */
static bool store_outcome(struct call *call, void *context)
{
    const struct recorder *recorder = context;
    cJSON *previous, *changes = json_copy(call->arena, recorder->changes);
    if (!journal_entry_load(&previous, call, json_get_string(recorder->entry, "id")))
        return false;
    if (!previous) {
        changes = json_copy(call->arena, recorder->entry);
        journal_entry_merge(changes, call->arena, recorder->changes);
    } else if (recorder->is_unconfirmed) {
        /* Nothing that the unconfirmed transaction added was used. */
        cJSON *release = json_new_object(call->arena);
        if (json_get(previous, "reserved") && !json_get(recorder->entry, "reserved"))
            json_add(release, "outflow", json_new_object(call->arena));
        journal_entry_merge(changes, call->arena, release);
    }
    /* The stored id is of a proposal that was not saved. */
    if (!json_get(recorder->entry, "proposalId"))
        json_add(changes, "proposalId", json_new_null(call->arena));
    return journal_entry_save(call, previous, changes);
}

static void log_store_error(const struct call *store_call)
{
    log_event(LOG_ERROR, "cannot write the journal", "reason", store_call->error.message, "traceId",
              store_call->trace_id, nullptr);
}

void recorder_end(struct recorder *recorder, struct call *call, bool succeeded)
{
    struct delivery_list *deliveries = recorder->deliveries;
    /* Without a stored entry nothing is reserved, so the caller need not wait for a failed store.
     */
    bool should_wait =
        !recorder->is_critical && (recorder->is_stored || !recorder->has_store_failed);
    struct call store_call = create_store_call(call, should_wait ? STORE_TIMEOUT_MS : 0);
    call->write_gate = recorder->parent ? &recorder->parent->gate : nullptr;
    add_outcome(recorder, call, succeeded ? ERROR_NONE : call->error.kind);
    if (!store_transact(&store_call, store_outcome, recorder))
        log_store_error(&store_call);
    else
        ARENA_PUSH(deliveries->arena, deliveries->ids, deliveries->count) =
            arena_copy_string(deliveries->arena, json_get_string(recorder->entry, "id"));
}

struct delivery {
    const struct delivery_list *list;
    bool is_delivered;
};

static bool store_delivery(struct call *call, void *context)
{
    const struct delivery *delivery = context;
    cJSON *changes = json_new_object(call->arena), *entry;
    json_add_boolean(call->arena, changes, "delivered", delivery->is_delivered);
    for (size_t i = 0; i < delivery->list->count; i++)
        if (!journal_entry_load(&entry, call, delivery->list->ids[i]) ||
            (entry && !journal_entry_save(call, entry, changes)))
            return false;
    return true;
}

void recorder_mark_delivery(struct call *call, bool is_delivered)
{
    struct delivery delivery = {call->deliveries, is_delivered};
    call->deliveries = nullptr;
    if (!delivery.list || !delivery.list->count)
        return;
    struct call store_call = create_store_call(call, STORE_TIMEOUT_MS);
    if (!store_transact(&store_call, store_delivery, &delivery))
        log_store_error(&store_call);
}

#include "journal/reservation.h"
#include "base/encoding.h"
#include "base/os/clock.h"
#include "core/settings.h"
#include "journal/clock.h"
#include "journal/events.h"
#include "json/equal.h"
#include "json/write.h"

/* Keys are "CALLER/HASH". A key's value is its arguments' hash, then a journal id. A recent
 * payment's is the ids of the entries that another could still duplicate, oldest first. */
#define KEY_NAMESPACE "idempotency-keys"
#define DUPLICATE_NAMESPACE "recent-payments"

/* An entry that has been running for longer may belong to a process that crashed. */
enum { RUNNING_WAIT_MS = 5000 };
enum { MIN_POLL_MS = 5, MAX_POLL_MS = 200, DELIVERY_WAIT_MS = 1000, DEADLINE_MARGIN_MS = 100 };

enum { MAX_RECENT_SUCCESSES = 4, PRUNE_INTERVAL = 64 };

struct attempt {
    const struct reservation *reservation;
    const struct recorder *recorder; /* nullptr to store nothing */
    cJSON *entry;                    /* as stored */
    cJSON *earlier;                  /* the entry that this call repeats */
    bool is_replay;
};

static const char *compute_hash(struct arena *arena, struct span bytes)
{
    return digest_format(arena_alloc(arena, DIGEST_STRING_SIZE), bytes);
}

static const char *format_key(const struct call *call, struct span subject)
{
    return arena_format(call->arena, "%s/%s", call->caller->name,
                        compute_hash(call->arena, subject));
}

/* Returns whether the time in `entry`'s member `name` is within the last `duration_ms`, or later.
 */
static bool is_recent(const struct call *call, const cJSON *entry, const char *name,
                      int64_t duration_ms)
{
    char threshold[CLOCK_STRING_SIZE];
    const char *time = json_get_string(entry, name);
    return time && strcmp(time, clock_format(threshold, call_get_unix_ms(call) - duration_ms)) > 0;
}

bool reservation_is_running(const struct call *call, const cJSON *entry)
{
    return !json_get(entry, "endedAt") && is_recent(call, entry, "deadline", 0);
}

/* Points `stored` at this call's entry, after `prefix`. */
static bool claim_key(struct call *call, const struct attempt *attempt, const char *namespace,
                      struct store_entry *stored, const char *prefix)
{
    if (!attempt->recorder)
        return true;
    const char *id = json_get_string(attempt->recorder->entry, "id");
    stored->value = span_from_string(arena_format(call->arena, "%s%s", prefix, id));
    stored->version = STORE_ANY_VERSION;
    return store_put(call, namespace, stored, journal_get_retention_ms()) == STORE_OK;
}

/* A call that failed before any transaction or proposal existed does not use up its key. */
static bool is_retryable(const cJSON *entry)
{
    return !entry || (journal_entry_get_status(entry) == JOURNAL_FAILED &&
                      !json_get(entry, "txId") && !json_get(entry, "proposalId"));
}

static bool check_idempotency_key(struct call *call, struct attempt *attempt)
{
    const struct reservation *reservation = attempt->reservation;
    const char *tool = call->permissions ? call->permissions->tool : "";
    struct buffer request = {.arena = call->arena};
    buffer_append_string(&request, tool);
    json_append_canonical_key(&request, reservation->arguments);
    const char *hash = compute_hash(call->arena, buffer_to_span(&request));
    struct store_entry stored;
    cJSON *earlier = nullptr;
    if (!store_get(&stored, call, KEY_NAMESPACE,
                   format_key(call, span_from_string(reservation->idempotency_key))) ||
        (stored.value.len > strlen(hash) &&
         !journal_entry_load(&earlier, call, stored.value.data + strlen(hash))))
        return false;
    if (is_retryable(earlier))
        return claim_key(call, attempt, KEY_NAMESPACE, &stored, hash);
    if (!span_starts_with(stored.value, hash))
        return call_fail(call, ERROR_INVALID,
                         "idempotencyKey was already used with different arguments, by journal "
                         "entry %s (%s); nothing was sent: use a new key for a new payment",
                         json_get_string(earlier, "id"), json_get_string(earlier, "status"));
    attempt->earlier = earlier;
    attempt->is_replay = true;
    /* The failure discards the transaction; reservation_create does not report it. */
    return call_fail(call, ERROR_DUPLICATE, "idempotencyKey repeats an earlier call");
}

static bool is_duplicate(const struct call *call, const cJSON *earlier)
{
    int status = journal_entry_get_status(earlier);
    if (status != JOURNAL_SUCCEEDED)
        return earlier && status != JOURNAL_FAILED;
    int64_t window_ms = (int64_t)settings.duplicate_window_s * 1000;
    return window_ms &&
           (is_recent(call, earlier, "endedAt", window_ms) ||
            is_recent(call, earlier, "resolvedAt", window_ms)) &&
           (call->caller->role != ROLE_OPERATOR || !json_get_boolean(earlier, "delivered") ||
            json_member_equals(earlier, "errorKind", error_kind_names[ERROR_OUTCOME_UNKNOWN]));
}

static bool fail_duplicate(struct call *call, const cJSON *earlier)
{
    const char *transaction_id = json_get_string(earlier, "txId");
    call_fail(call, ERROR_DUPLICATE,
              "Duplicate payment, and nothing was sent: an identical one at %s has the status %s "
              "(journal entry %s%s%s). To pay again on purpose, pass a new idempotencyKey",
              json_get_string(earlier, "time"), json_get_string(earlier, "status"),
              json_get_string(earlier, "id"), transaction_id ? ", transaction " : "",
              transaction_id ? transaction_id : "");
    call->error.data = json_print(call->arena, earlier);
    return false;
}

/* Sets `*out` to the entry `id` if this call would duplicate it, and otherwise to nullptr. */
static bool load_duplicate(cJSON **out, struct call *call, const struct reservation *reservation,
                           const char *id)
{
    if (!journal_entry_load(out, call, id))
        return false;
    bool is_relevant = is_duplicate(call, *out);
    if (is_relevant && reservation->check_relevant &&
        !reservation->check_relevant(&is_relevant, call, *out))
        return false;
    *out = is_relevant ? *out : nullptr;
    return true;
}

/* A call with a key passes, but the earlier entries stay listed: it may fail while they stand.
 * It loads them only to prune the list, so that repeated payments cost no more than distinct ones.
 */
static bool check_duplicate(struct call *call, struct attempt *attempt)
{
    const struct reservation *reservation = attempt->reservation;
    struct store_entry stored;
    if (!store_get(&stored, call, DUPLICATE_NAMESPACE,
                   format_key(call, json_get_canonical_key(call->arena, reservation->identity))))
        return false;
    size_t count = stored.value.len / JOURNAL_ID_BYTES;
    if (reservation->idempotency_key && count % PRUNE_INTERVAL)
        return claim_key(call, attempt, DUPLICATE_NAMESPACE, &stored, stored.value.data);
    const char *retained_ids = "";
    for (size_t i = count, success_count = 0; i-- > 0;) {
        const char *id = arena_copy(
            call->arena, (struct span){stored.value.data + i * JOURNAL_ID_BYTES, JOURNAL_ID_BYTES});
        cJSON *earlier;
        if (!load_duplicate(&earlier, call, reservation, id))
            return false;
        if (earlier && !reservation->idempotency_key)
            return fail_duplicate(call, attempt->earlier = earlier);
        bool has_succeeded = journal_entry_get_status(earlier) == JOURNAL_SUCCEEDED;
        if (earlier && (!has_succeeded || success_count++ < MAX_RECENT_SUCCESSES))
            retained_ids = arena_format(call->arena, "%s%s", id, retained_ids);
    }
    return claim_key(call, attempt, DUPLICATE_NAMESPACE, &stored, retained_ids);
}

static bool reserve_amount(struct call *call, const struct attempt *attempt,
                           const struct asset_amount *amount)
{
    struct usage usage;
    if (!usage_load(&usage, call, call->caller->name, amount->asset) ||
        !limits_check(call, &usage, amount))
        return false;
    usage.reserved_units = usage_add_saturating(usage.reserved_units, amount->units);
    return !attempt->recorder || usage_save(&usage, call);
}

static bool run_attempt(struct call *call, void *context)
{
    struct attempt *attempt = context;
    const struct reservation *reservation = attempt->reservation;
    struct arena *arena = call->arena;
    attempt->earlier = nullptr;
    attempt->is_replay = false;
    if ((reservation->idempotency_key && !check_idempotency_key(call, attempt)) ||
        (reservation->identity && !check_duplicate(call, attempt)))
        return false;
    cJSON *reserved = json_new_object(arena);
    for (size_t i = 0; i < reservation->amount_count; i++) {
        const struct asset_amount *amount = &reservation->amounts[i];
        if (amount->units && !reserve_amount(call, attempt, amount))
            return false;
        json_add_string(arena, reserved, amount->asset,
                        arena_format(arena, "%ju", (uintmax_t)amount->units));
    }
    if (!attempt->recorder)
        return true;
    const struct recorder *recorder = attempt->recorder;
    cJSON *previous = nullptr;
    if (recorder->is_stored &&
        !journal_entry_load(&previous, call, json_get_string(recorder->entry, "id")))
        return false;
    cJSON *changes = previous ? json_new_object(arena) : json_copy(arena, recorder->entry);
    journal_entry_merge(changes, arena, reservation->fields);
    if (reservation->amount_count)
        json_add(changes, "reserved", reserved);
    return (attempt->entry = journal_entry_save(call, previous, changes));
}

/* A replay waits for the end of the earlier call. An operator may repeat a success that it has
 * received, so it also waits for the `delivered` field, which is stored just after the response. */
static bool should_wait(const struct call *call, const struct attempt *attempt)
{
    const cJSON *earlier = attempt->earlier;
    bool is_running = reservation_is_running(call, earlier) &&
                      journal_entry_get_status(earlier) == JOURNAL_PENDING;
    if (attempt->is_replay)
        return is_running;
    return call->caller->role == ROLE_OPERATOR &&
           ((is_running && is_recent(call, earlier, "time", RUNNING_WAIT_MS)) ||
            (!json_get(earlier, "delivered") &&
             is_recent(call, earlier, "endedAt", DELIVERY_WAIT_MS)));
}

static bool run_attempts(cJSON **replay, struct call *call, const struct reservation *reservation,
                         struct recorder *recorder)
{
    struct attempt attempt = {.reservation = reservation, .recorder = recorder};
    struct recorder *current = recorder_get_current(call);
    *replay = nullptr;
    if (reservation->amount_count && call->caller->role != ROLE_OPERATOR)
        spending_clock_verify(call);
    if (reservation->idempotency_key && current && current->has_idempotency_key)
        return call_fail(call, ERROR_TOOL_ERROR,
                         "A call can use one idempotencyKey; make each payment with ctx.call");
    for (int64_t poll_ms = MIN_POLL_MS;; poll_ms = poll_ms < MAX_POLL_MS ? 2 * poll_ms : poll_ms) {
        attempt.earlier = nullptr;
        if (recorder ? recorder_transact(recorder, call, run_attempt, &attempt)
                     : run_attempt(call, &attempt))
            break;
        journal_report_limit(call);
        if (!attempt.earlier || call->error.kind != ERROR_DUPLICATE)
            return false;
        if (should_wait(call, &attempt) &&
            call_get_remaining_ms(call) > poll_ms + DEADLINE_MARGIN_MS) {
            if (!call_sleep(call, poll_ms))
                return false;
            continue;
        }
        *replay = attempt.earlier;
        if (!attempt.is_replay)
            return false;
        if (current && !json_get(current->changes, "replayOf"))
            json_add_string(current->arena, current->changes, "replayOf",
                            json_get_string(*replay, "id"));
        break;
    }
    call->error = (struct call_error){};
    if (recorder && !*replay) {
        recorder->entry = json_copy(recorder->arena, attempt.entry);
        recorder->has_idempotency_key |= reservation->idempotency_key != nullptr;
    }
    return true;
}

bool reservation_create(cJSON **replay, struct call *call, const struct reservation *reservation)
{
    struct recorder *recorder = recorder_get_current(call);
    *replay = nullptr;
    if (!recorder || call->permissions->effect == EFFECT_READ)
        return call_fail(call, ERROR_TOOL_ERROR,
                         "spending.reserve cannot be used by %s, whose effect is read",
                         call->permissions->tool);
    if (reservation->amount_count && json_get(recorder->entry, "reserved"))
        return call_fail(call, ERROR_TOOL_ERROR,
                         "A call can reserve only once; make each payment with ctx.call");
    return run_attempts(replay, call, reservation, recorder);
}

bool reservation_check(cJSON **replay, struct call *call, const struct reservation *reservation)
{
    return run_attempts(replay, call, reservation, nullptr);
}

#include "journal/entry.h"
#include "base/encoding.h"
#include "base/string.h"
#include "core/settings.h"
#include "journal/events.h"
#include "journal/usage.h"
#include "solana/amount.h"
#include "json/write.h"
#include <sodium.h>

enum { ID_RANDOM_BYTES = 10, MAX_INDEXED_VALUE_BYTES = 256 };

enum { MAX_REASON_BYTES = 500, MIN_OPAQUE_RUN_BYTES = 100 };

const char *const journal_status_names[JOURNAL_STATUS_COUNT] = {
    "pending", "awaiting_approval", "succeeded", "failed", "outcome_unknown"};

bool journal_is_indexed_value(const char *value)
{
    /* With a slash, its keys would be in the range of another value. */
    return value && strlen(value) <= MAX_INDEXED_VALUE_BYTES && !strchr(value, '/');
}

const char *journal_format_id_prefix(struct arena *arena, int64_t unix_ms)
{
    return arena_format(arena, "%012jx", (uintmax_t)(unix_ms > 0 ? unix_ms : 0));
}

const char *journal_generate_id(struct arena *arena, int64_t unix_ms)
{
    char random[ID_RANDOM_BYTES];
    randombytes_buf(random, sizeof random);
    return arena_format(arena, "%s%s", journal_format_id_prefix(arena, unix_ms),
                        hex_encode(arena, (struct span){random, sizeof random}));
}

int64_t journal_get_retention_ms()
{
    return (int64_t)settings.journal_days * 86'400'000;
}

int journal_entry_get_status(const cJSON *entry)
{
    return find_name_index(journal_status_names, JOURNAL_STATUS_COUNT,
                           json_get_string(entry, "status"));
}

bool journal_entry_is_open(const cJSON *entry)
{
    int status = journal_entry_get_status(entry);
    return status == JOURNAL_PENDING || status == JOURNAL_AWAITING_APPROVAL ||
           (json_get(entry, "reserved") && !json_get(entry, "outflow"));
}

void journal_entry_merge(cJSON *target, struct arena *arena, const cJSON *changes)
{
    JSON_FOR_EACH (change, changes) {
        cJSON *member = json_get(target, change->string);
        if (member && cJSON_IsNull(change))
            json_remove(target, member);
        else if (member)
            json_assign(member, json_copy(arena, change));
        else if (!cJSON_IsNull(change))
            json_add(target, arena_copy_string(arena, change->string), json_copy(arena, change));
    }
}

cJSON *journal_entry_parse(struct call *call, struct span value)
{
    struct json_error error = {};
    cJSON *entry = json_parse_lenient(call->arena, value, &error);
    if (json_get_string(entry, "id") && json_get_string(entry, "caller") &&
        json_get_string(entry, "time") && journal_entry_get_status(entry) >= 0)
        return entry;
    if (error.over_budget)
        call_fail_busy(call);
    else
        call_fail(call, ERROR_UNREACHABLE, "A stored journal entry is corrupt");
    return nullptr;
}

bool journal_entry_load(cJSON **out, struct call *call, const char *id)
{
    struct store_entry stored;
    *out = nullptr;
    return store_get(&stored, call, JOURNAL_NAMESPACE, id) &&
           (!stored.value.data || (*out = journal_entry_parse(call, stored.value)));
}

/* An open entry never expires, and neither do its index keys. */
static int64_t get_ttl_ms(const cJSON *entry)
{
    return journal_entry_is_open(entry) ? 0 : journal_get_retention_ms();
}

/* Returns the key of `entry` in the index of `field`, or nullptr if it is not in that index. A
 * `field` of nullptr is the index of open entries. */
static const char *format_index_key(struct arena *arena, const cJSON *entry, const char *field)
{
    const char *id = json_get_string(entry, "id");
    if (!field)
        return entry && journal_entry_is_open(entry) ? arena_format(arena, "open/%s", id) : nullptr;
    const char *value = json_get_string(entry, field);
    bool is_indexed = journal_is_indexed_value(value);
    /* Most entries succeed, so a scan by time finds those; the open index has the pending ones. */
    if (strcmp(field, "status") == 0)
        is_indexed = journal_entry_get_status(entry) >= JOURNAL_FAILED;
    return is_indexed ? arena_format(arena, "%s/%s/%s", field, value, id) : nullptr;
}

static bool update_indexes(struct call *call, const cJSON *previous, const cJSON *entry)
{
    static const char *const fields[] = {nullptr, "caller", "walletId", "status"};
    for (size_t i = 0; i < COUNT(fields); i++) {
        const char *previous_key = format_index_key(call->arena, previous, fields[i]);
        const char *key = format_index_key(call->arena, entry, fields[i]);
        bool is_same_key = key && previous_key && strcmp(key, previous_key) == 0;
        if (is_same_key && get_ttl_ms(previous) == get_ttl_ms(entry))
            continue;
        if (previous_key && !is_same_key &&
            store_delete(call, JOURNAL_INDEX_NAMESPACE, previous_key, STORE_ANY_VERSION) !=
                STORE_OK)
            return false;
        if (key && !store_set(call, JOURNAL_INDEX_NAMESPACE, key, SPAN(""), get_ttl_ms(entry)))
            return false;
    }
    return true;
}

/* An absent member is 0. */
static bool read_units(uint64_t *units, struct call *call, const cJSON *amounts, const char *name)
{
    const cJSON *member = json_get(amounts, name);
    *units = 0;
    return !member || string_to_unsigned(units, span_from_string(member->valuestring)) ||
           call_fail(call, ERROR_TOOL_ERROR,
                     "A journal amount of %s must be in base units, received %s", name,
                     string_format_excerpt(call->arena, json_print(call->arena, member), 40));
}

static bool add_to_totals(struct call *call, const cJSON *entry, const char *asset, uint64_t units)
{
    const char *key =
        arena_format(call->arena, "%.*s/%s/%s", JOURNAL_DAY_BYTES, json_get_string(entry, "time"),
                     json_get_string(entry, "caller"), asset);
    struct store_entry stored;
    struct json_error error;
    if (!store_get(&stored, call, JOURNAL_TOTALS_NAMESPACE, key))
        return false;
    const cJSON *totals =
        stored.value.data ? json_parse_lenient(call->arena, stored.value, &error) : nullptr;
    uint64_t payment_count, outflow, decimals = SOL_DECIMALS;
    if (!read_units(&payment_count, call, totals, "payments") ||
        !read_units(&outflow, call, totals, "outflow"))
        return false;
    bool is_paid_asset = json_member_equals(entry, "asset", asset);
    payment_count += is_paid_asset && journal_entry_get_status(entry) != JOURNAL_FAILED;
    struct buffer value = {.arena = call->arena};
    buffer_append_format(&value, "{\"payments\":%ju,\"outflow\":\"%ju\"", (uintmax_t)payment_count,
                         (uintmax_t)usage_add_saturating(outflow, units));
    if (strcmp(asset, "SOL") == 0 ||
        json_to_unsigned(&decimals, json_get(is_paid_asset ? entry : nullptr, "decimals")) ||
        json_to_unsigned(&decimals, json_get(totals, "decimals")))
        buffer_append_format(&value, ",\"decimals\":%ju", (uintmax_t)decimals);
    buffer_append_byte(&value, '}');
    return store_set(call, JOURNAL_TOTALS_NAMESPACE, key, buffer_to_span(&value),
                     journal_get_retention_ms());
}

static bool settle_asset(struct call *call, const cJSON *entry, const char *asset)
{
    struct usage usage;
    uint64_t reserved_units, outflow_units;
    if (!read_units(&reserved_units, call, json_get(entry, "reserved"), asset) ||
        !read_units(&outflow_units, call, json_get(entry, "outflow"), asset) ||
        !usage_load(&usage, call, json_get_string(entry, "caller"), asset))
        return false;
    usage_settle(&usage, call->arena, reserved_units, outflow_units);
    return usage_save(&usage, call) &&
           (!outflow_units || add_to_totals(call, entry, asset, outflow_units));
}

static bool settle_reservation(struct call *call, const cJSON *entry)
{
    const cJSON *reserved = json_get(entry, "reserved");
    JSON_FOR_EACH (amount, reserved)
        if (!settle_asset(call, entry, amount->string))
            return false;
    JSON_FOR_EACH (amount, json_get(entry, "outflow"))
        if (!json_get(reserved, amount->string) && !settle_asset(call, entry, amount->string))
            return false;
    return true;
}

/* An error may quote an argument or a response. A run of base64 longer than a signature may be a
 * signed transaction, and a review URL ends in a secret, so both are omitted. */
static const char *sanitize_reason(struct arena *arena, const char *message)
{
    static const char base64[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=_-";
    struct buffer reason = {.arena = arena};
    while (*message && reason.len <= MAX_REASON_BYTES) {
        size_t length = strspn(message, base64);
        length += !length;
        bool is_secret = length >= MIN_OPAQUE_RUN_BYTES ||
                         memmem(message, length, "/review/", strlen("/review/"));
        buffer_append(&reason, is_secret ? SPAN("[omitted]") : (struct span){message, length});
        message += length;
    }
    return string_format_excerpt(arena, buffer_to_span(&reason), MAX_REASON_BYTES);
}

/* Removes from `changes` what a late or repeated update must not overwrite. */
static cJSON *filter_changes(struct arena *arena, const cJSON *previous, const cJSON *changes)
{
    int status = journal_entry_get_status(previous);
    bool is_final =
        previous && !journal_entry_is_open(previous) && status != JOURNAL_OUTCOME_UNKNOWN;
    cJSON *filtered = json_new_object(arena);
    JSON_FOR_EACH (change, changes) {
        bool is_amount =
            strcmp(change->string, "reserved") == 0 || strcmp(change->string, "outflow") == 0;
        bool is_about_call =
            strcmp(change->string, "delivered") == 0 || strcmp(change->string, "endedAt") == 0;
        if (!is_about_call && (is_final || (is_amount && json_get(previous, "outflow"))))
            continue;
        if (strcmp(change->string, "reason") == 0 && cJSON_IsString(change))
            json_add_string(arena, filtered, "reason", sanitize_reason(arena, change->valuestring));
        else
            json_add(filtered, change->string, json_copy(arena, change));
    }
    return filtered;
}

cJSON *journal_entry_save(struct call *call, const cJSON *previous, const cJSON *changes)
{
    cJSON *entry = previous ? json_copy(call->arena, previous) : json_new_object(call->arena);
    journal_entry_merge(entry, call->arena, filter_changes(call->arena, previous, changes));
    if (journal_entry_get_status(entry) < 0) {
        call_fail(call, ERROR_TOOL_ERROR,
                  "A journal entry's status must be pending, awaiting_approval, succeeded, failed "
                  "or outcome_unknown, received \"%s\"",
                  string_format_excerpt(call->arena,
                                        span_from_string(json_get_string(entry, "status")), 40));
        return nullptr;
    }
    bool is_settling = json_get(entry, "outflow") && !json_get(previous, "outflow");
    bool ok = (!is_settling || settle_reservation(call, entry)) &&
              update_indexes(call, previous, entry) &&
              journal_append_events(call, previous, entry) &&
              store_set(call, JOURNAL_NAMESPACE, json_get_string(entry, "id"),
                        json_print(call->arena, entry), get_ttl_ms(entry));
    return ok ? entry : nullptr;
}

struct entry_update {
    const char *id;
    const cJSON *changes;
    cJSON *entry;
};

static bool apply_update(struct call *call, void *context)
{
    struct entry_update *update = context;
    return journal_entry_load(&update->entry, call, update->id) &&
           (!update->entry ||
            (update->entry = journal_entry_save(call, update->entry, update->changes)));
}

bool journal_entry_update(cJSON **out, struct call *call, const char *id, const cJSON *changes)
{
    struct entry_update update = {id, changes, nullptr};
    bool ok = store_transact(call, apply_update, &update);
    *out = update.entry;
    return ok;
}

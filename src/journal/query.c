#include "journal/query.h"
#include "base/os/clock.h"
#include "base/string.h"

enum { MAX_SCANNED_ENTRIES = 500, MAX_TOTAL_ROWS = 20000 };

/* Returns the prefix of the most selective index for `query`, or nullptr to scan by time. */
static const char *choose_index(struct arena *arena, const struct journal_query *query)
{
    int status = find_name_index(journal_status_names, JOURNAL_STATUS_COUNT, query->status);
    if (query->open_only || status == JOURNAL_PENDING || status == JOURNAL_AWAITING_APPROVAL)
        return "open/";
    if (status == JOURNAL_OUTCOME_UNKNOWN)
        return arena_format(arena, "status/%s/", query->status);
    if (journal_is_indexed_value(query->caller))
        return arena_format(arena, "caller/%s/", query->caller);
    if (journal_is_indexed_value(query->wallet_id))
        return arena_format(arena, "walletId/%s/", query->wallet_id);
    return status == JOURNAL_FAILED ? arena_format(arena, "status/%s/", query->status) : nullptr;
}

static bool matches_query(const cJSON *entry, const struct journal_query *query)
{
    const struct string_pair filters[] = {{"caller", query->caller},
                                          {"tool", query->tool},
                                          {"status", query->status},
                                          {"walletId", query->wallet_id}};
    for (size_t i = 0; i < COUNT(filters); i++)
        if (filters[i].value && !json_member_equals(entry, filters[i].name, filters[i].value))
            return false;
    return entry && (!query->open_only || journal_entry_is_open(entry));
}

cJSON *journal_query_list(struct call *call, const struct journal_query *query)
{
    struct arena *arena = call->arena;
    const char *index = choose_index(arena, query), *prefix = index ? index : "";
    const char *end_id = journal_format_id_prefix(arena, query->until_ms);
    if (query->cursor && strcmp(query->cursor, end_id) < 0)
        end_id = query->cursor;
    struct store_range range = {
        .first =
            arena_format(arena, "%s%s", prefix, journal_format_id_prefix(arena, query->since_ms)),
        .end = arena_format(arena, "%s%s", prefix, end_id),
        .max_count = query->max_count + 1,
        .descending = true};
    cJSON *page = json_new_object(arena),
          *entries = json_add(page, "entries", json_new_array(arena));
    for (size_t scanned_count = 0, entry_count = 0;;) {
        struct store_entry *rows;
        size_t row_count;
        if (!store_scan(&rows, &row_count, call,
                        index ? JOURNAL_INDEX_NAMESPACE : JOURNAL_NAMESPACE, &range))
            return nullptr;
        for (size_t i = 0; i < row_count; i++, scanned_count++) {
            if (entry_count == query->max_count || scanned_count >= MAX_SCANNED_ENTRIES) {
                json_add_string(arena, page, "nextCursor", range.end + strlen(prefix));
                return page;
            }
            cJSON *entry;
            if (index ? !journal_entry_load(&entry, call, strrchr(rows[i].key, '/') + 1)
                      : !(entry = journal_entry_parse(call, rows[i].value)))
                return nullptr;
            if (matches_query(entry, query)) {
                json_push(entries, entry);
                entry_count++;
            }
            range.end = rows[i].key;
        }
        if (row_count < range.max_count)
            return page;
    }
}

static const char *format_day(struct arena *arena, int64_t unix_ms)
{
    char time[CLOCK_STRING_SIZE];
    return arena_copy(arena, (struct span){clock_format(time, unix_ms), JOURNAL_DAY_BYTES});
}

cJSON *journal_query_totals(struct call *call, const struct journal_query *query)
{
    struct arena *arena = call->arena;
    const char *first_day = format_day(arena, query->since_ms),
               *last_day = format_day(arena, query->until_ms ? query->until_ms - 1 : 0);
    struct store_range range = store_get_prefix_range(arena, last_day);
    range.first = first_day;
    range.max_count = MAX_TOTAL_ROWS + 1;
    struct store_entry *rows;
    size_t row_count;
    if (!store_scan(&rows, &row_count, call, JOURNAL_TOTALS_NAMESPACE, &range))
        return nullptr;
    if (row_count > MAX_TOTAL_ROWS) {
        call_fail(call, ERROR_LIMIT, "The days from %s to %s have over %d totals; use fewer days",
                  first_day, last_day, MAX_TOTAL_ROWS);
        return nullptr;
    }
    cJSON *summary = json_new_object(arena);
    json_add_string(arena, summary, "firstDay", first_day);
    json_add_string(arena, summary, "lastDay", last_day);
    cJSON *totals = json_add(summary, "totals", json_new_array(arena));
    for (size_t i = 0; i < row_count; i++) {
        /* A caller's name may contain a slash, and an asset's cannot. */
        const char *separator = strrchr(rows[i].key, '/');
        struct span day = {}, asset = span_from_string(separator ? separator + 1 : ""),
                    name = {rows[i].key, separator ? (size_t)(separator - rows[i].key) : 0};
        struct json_error error;
        string_split(&day, &name, '/');
        if (query->caller && !span_equals_string(name, query->caller))
            continue;
        const cJSON *stored = json_parse_lenient(arena, rows[i].value, &error);
        if (!stored) {
            call_fail(call, ERROR_UNREACHABLE, "A stored journal total cannot be read: %s",
                      error.message);
            return nullptr;
        }
        cJSON *total = json_push(totals, json_new_object(arena));
        json_add(total, "day", json_new_string_span(arena, day));
        json_add(total, "caller", json_new_string_span(arena, name));
        json_add(total, "asset", json_new_string_span(arena, asset));
        journal_entry_merge(total, arena, stored);
    }
    return summary;
}

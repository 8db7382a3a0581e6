/* Reads the journal by page, and its daily totals. The cost of each is bounded, whatever the size
 * of the journal. Each function returns nullptr if the call has failed. */
#pragma once
#include "journal/entry.h"

struct journal_query {
    const char *caller, *tool, *status, *wallet_id; /* each may be nullptr */
    bool open_only;
    int64_t since_ms, until_ms; /* Unix time, inclusive and exclusive */
    const char *cursor;         /* the `nextCursor` of the previous page, or nullptr */
    size_t max_count;
};

/* Returns {entries, nextCursor?}, newest first. A page may be short, or empty, and still have a
 * cursor: a filter that no index covers is applied to a bounded number of entries. */
cJSON *journal_query_list(struct call *call, const struct journal_query *query);

/* Returns {firstDay, lastDay, totals: [{day, caller, asset, payments, outflow, decimals?}]} for the
 * UTC days that overlap the time range of `query`. Of the filters, only `caller` applies. */
cJSON *journal_query_totals(struct call *call, const struct journal_query *query);

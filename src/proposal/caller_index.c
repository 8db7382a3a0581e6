#include "proposal/caller_index.h"
#include "core/settings.h"
#include "solana/byte_reader.h"
#include <stdlib.h>

#define NAMESPACE "proposal-ledgers"

enum { MAX_ENDED_ENTRIES = 256, TIME_BYTES = 6 };

struct caller_index {
    struct store_entry record;
    struct caller_index_entry *entries; /* the oldest first */
    size_t count;
};

static void decode_entries(struct caller_index *index, struct arena *arena, struct span value)
{
    struct byte_reader reader = {.remaining = value};
    while (reader.remaining.len >= PROPOSAL_ID_LENGTH + 2 * TIME_BYTES) {
        struct caller_index_entry entry = {};
        memcpy(entry.id, byte_reader_read(&reader, PROPOSAL_ID_LENGTH).data, PROPOSAL_ID_LENGTH);
        entry.created_at = byte_reader_read_le(&reader, TIME_BYTES);
        entry.pending_until = byte_reader_read_le(&reader, TIME_BYTES);
        ARENA_PUSH(arena, index->entries, index->count) = entry;
    }
}

static bool load_index(struct caller_index *out, struct call *call, const char *genesis_hash,
                       const char *caller)
{
    *out = (struct caller_index){};
    const char *key = arena_format(call->arena, "%s/%s", genesis_hash, caller);
    if (!store_get(&out->record, call, NAMESPACE, key))
        return false;
    decode_entries(out, call->arena, out->record.value);
    return true;
}

static enum store_result save_index(struct caller_index *index, struct call *call)
{
    struct buffer value = {.arena = call->arena};
    for (size_t i = 0; i < index->count; i++) {
        buffer_append_string(&value, index->entries[i].id);
        buffer_append_le(&value, index->entries[i].created_at, TIME_BYTES);
        buffer_append_le(&value, index->entries[i].pending_until, TIME_BYTES);
    }
    index->record.value = buffer_to_span(&value);
    return store_put(call, NAMESPACE, &index->record, PROPOSAL_RETENTION_MS);
}

static size_t count_pending(const struct caller_index *index, uint64_t now)
{
    size_t pending_count = 0;
    for (size_t i = 0; i < index->count; i++)
        pending_count += index->entries[i].pending_until > now;
    return pending_count;
}

static void evict_oldest(struct caller_index *index, struct call *call, size_t ended_count,
                         uint64_t now)
{
    size_t retained_count = 0;
    for (size_t i = 0; i < index->count; i++) {
        if (ended_count > MAX_ENDED_ENTRIES && index->entries[i].pending_until <= now) {
            proposal_delete(call, index->entries[i].id);
            ended_count--;
        } else {
            index->entries[retained_count++] = index->entries[i];
        }
    }
    index->count = retained_count;
}

bool caller_index_add(struct call *call, const struct proposal *proposal)
{
    struct caller_index_entry entry = {.created_at = proposal->created_at,
                                       .pending_until = proposal->expires_at};
    memcpy(entry.id, proposal->id, PROPOSAL_ID_LENGTH);
    struct caller_index index;
    enum store_result store_result;
    do {
        if (!call_check_active(call) ||
            !load_index(&index, call, proposal->genesis_hash, proposal->caller))
            return false;
        size_t pending_count = count_pending(&index, proposal->created_at);
        if (pending_count >= settings.max_proposals)
            return call_fail(call, ERROR_RATE_LIMITED,
                             "You have %zu pending proposals, which is the limit "
                             "(SOLUA_MAX_PROPOSALS); have one signed, or cancel one",
                             pending_count);
        evict_oldest(&index, call, index.count - pending_count, proposal->created_at);
        ARENA_PUSH(call->arena, index.entries, index.count) = entry;
    } while ((store_result = save_index(&index, call)) == STORE_CONFLICT);
    return store_result == STORE_OK;
}

void caller_index_release(struct call *call, const struct proposal *proposal)
{
    struct call_error previous_error = call->error;
    struct caller_index index;
    while (load_index(&index, call, proposal->genesis_hash, proposal->caller)) {
        for (size_t i = 0; i < index.count; i++)
            if (strcmp(index.entries[i].id, proposal->id) == 0)
                index.entries[i].pending_until = 0;
        if (save_index(&index, call) != STORE_CONFLICT)
            break;
    }
    call->error = previous_error;
}

static int compare_newest_first(const void *a, const void *b)
{
    const struct caller_index_entry *left = a, *right = b;
    return (left->created_at < right->created_at) - (left->created_at > right->created_at);
}

bool caller_index_list(struct caller_index_entry **entries, size_t *count, struct call *call,
                       const struct cluster *cluster, const char *caller)
{
    struct caller_index merged = {};
    struct store_entry *records = nullptr;
    size_t record_count = 0;
    if (caller ? !load_index(&merged, call, cluster->genesis_hash, caller)
               : !store_list(&records, &record_count, call, NAMESPACE,
                             arena_format(call->arena, "%s/", cluster->genesis_hash)))
        return false;
    for (size_t i = 0; i < record_count; i++)
        decode_entries(&merged, call->arena, records[i].value);
    if (merged.count)
        qsort(merged.entries, merged.count, sizeof *merged.entries, compare_newest_first);
    *entries = merged.entries;
    *count = merged.count;
    return true;
}

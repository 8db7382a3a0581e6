#include "solana/rpc/split.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "solana/rpc/exchange.h"
#include "solana/rpc/retry.h"
#include "json/write.h"

enum { LIMIT_TTL_MS = 600000, HTTP_CONTENT_TOO_LARGE = 413 };

/* The limits to try, in order. */
static const size_t address_limits[] = {50, 20, 10, 5, 2, 1};

/* The limit with which a rejected request last succeeded. */
static struct {
    _Atomic size_t address_limit;
    _Atomic int64_t expires_at_ms;
} cached;

/* The requests that are sent. */
struct parts {
    struct rpc_request *requests;
    size_t count;
    size_t *end_indexes;    /* for each original request, the index after its last part */
    size_t *address_counts; /* for each part; 0 for another method */
};

static void add_part(struct parts *parts, struct arena *arena, struct rpc_request request,
                     size_t address_count)
{
    size_t index = parts->count;
    ARENA_PUSH(arena, parts->address_counts, index) = address_count;
    ARENA_PUSH(arena, parts->requests, parts->count) = request;
}

static void split_request(struct parts *parts, struct arena *arena,
                          const struct rpc_request *request, size_t limit)
{
    struct json_scan scan;
    struct span list = {}, *addresses = nullptr, params = span_from_string(request->params);
    size_t count = 0;
    if (params.data && strcmp(request->method, "getMultipleAccounts") == 0) {
        json_enter(&scan, params, '[');
        if (json_next(&scan, nullptr, &list)) {
            json_enter(&scan, list, '[');
            for (struct span address; json_next(&scan, nullptr, &address);)
                ARENA_PUSH(arena, addresses, count) = address;
        }
    }
    if (count <= limit) {
        add_part(parts, arena, *request, count);
        return;
    }
    for (size_t first = 0; first < count; first += limit) {
        size_t last = (first + limit < count ? first + limit : count) - 1;
        struct span slice =
            span_from_range(addresses[first].data, addresses[last].data + addresses[last].len);
        struct rpc_request part = *request;
        part.params = arena_format(arena, "[[%.*s]%s", SPAN_ARG(slice), list.data + list.len);
        add_part(parts, arena, part, last - first + 1);
    }
}

/* Returns false if the result of a part is malformed. */
static bool merge_results(struct span *out, struct arena *arena, const struct parts *parts,
                          size_t first, size_t end)
{
    struct buffer merged = {.arena = arena};
    uint64_t min_slot = UINT64_MAX, slot;
    buffer_append_string(&merged, "{\"value\":[");
    for (size_t i = first; i < end; i++) {
        struct span result = parts->requests[i].result;
        struct json_scan scan;
        size_t count = 0;
        json_enter(&scan, json_find_member(result, "value"), '[');
        for (struct span account; json_next(&scan, nullptr, &account); count++) {
            json_write_comma(&merged);
            buffer_append(&merged, account);
        }
        if (count != parts->address_counts[i] ||
            !string_to_unsigned(&slot,
                                json_find_member(json_find_member(result, "context"), "slot")))
            return false;
        min_slot = slot < min_slot ? slot : min_slot;
    }
    buffer_append_format(&merged, "],\"context\":{\"slot\":%ju}}", (uintmax_t)min_slot);
    *out = buffer_to_span(&merged);
    return true;
}

static bool collect_results(struct call *call, struct rpc_request *requests, size_t count,
                            const struct parts *parts)
{
    for (size_t i = 0, first = 0; i < count; first = parts->end_indexes[i++]) {
        if (parts->end_indexes[i] == first + 1)
            requests[i].result = parts->requests[first].result;
        else if (!merge_results(&requests[i].result, call->arena, parts, first,
                                parts->end_indexes[i]))
            return rpc_fail_malformed_response(call, requests[i].method);
    }
    return true;
}

/* Returns the limit to retry with, or 0 if the length of a list did not cause the error. */
static size_t select_lower_limit(const struct call_error *error, const struct parts *parts)
{
    long code = rpc_get_error_code(error);
    if (error->status != HTTP_CONTENT_TOO_LARGE && code != RPC_CODE_INVALID_PARAMS &&
        code != RPC_CODE_PLAN_LIMIT)
        return 0;
    size_t failed_index = 0;
    while (failed_index < parts->count && parts->requests[failed_index].result.data)
        failed_index++;
    for (size_t i = 0; failed_index < parts->count && i < COUNT(address_limits); i++)
        if (address_limits[i] < parts->address_counts[failed_index])
            return address_limits[i];
    return 0;
}

bool rpc_split_perform(struct call *call, struct rpc_node *node, struct rpc_request *requests,
                       size_t count)
{
    struct call_error previous_error = call->error;
    size_t limit =
        clock_get_monotonic_ms() < cached.expires_at_ms ? cached.address_limit : SIZE_MAX;
    for (bool is_lowered = false; limit; is_lowered = true) {
        call->error = previous_error;
        struct parts parts = {.end_indexes = ARENA_NEW(call->arena, size_t, count)};
        for (size_t i = 0; i < count; i++) {
            split_request(&parts, call->arena, &requests[i], limit);
            parts.end_indexes[i] = parts.count;
        }
        struct rpc_job job = {.requests = parts.requests, .count = parts.count, .node = node};
        if (rpc_job_run(call, &job) == RPC_OK) {
            if (is_lowered) {
                cached.address_limit = limit;
                cached.expires_at_ms = clock_get_monotonic_ms() + LIMIT_TTL_MS;
            }
            return collect_results(call, requests, count, &parts);
        }
        limit = select_lower_limit(&call->error, &parts);
    }
    return false;
}

void rpc_split_reset()
{
    cached.expires_at_ms = 0;
}

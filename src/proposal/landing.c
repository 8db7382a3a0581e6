#include "proposal/landing.h"

#define FINALIZED "\"commitment\":\"finalized\""

enum {
    BLOCKHASH_LIFETIME_BLOCKS = 150,
    STATUS_CACHE_BLOCKS = 300, /* Agave's MAX_CACHE_ENTRIES */
    /* The ledger is inspected this far on each side of `first_slot`. The blockhash's lifetime fits
     * unless most slots were skipped, and then the block heights do not verify. */
    SEARCH_RADIUS_SLOTS = 1000,
    SIGNATURES_PER_PAGE = 1000,
    MAX_PAGES = 10,
};

struct query {
    struct call *call;
    struct rpc_node *node;
    const struct proposal *proposal;
    uint64_t finalized_slot, finalized_height;
};

/* `status` is from getSignatureStatuses or getSignaturesForAddress, or nullptr. */
static struct landing parse_status(const cJSON *status)
{
    struct span commitment = span_from_string(json_get_string(status, "confirmationStatus"));
    const cJSON *err = json_get(status, "err");
    bool is_confirmed =
        span_equals_string(commitment, "confirmed") || span_equals_string(commitment, "finalized");
    return (struct landing){err && is_confirmed ? LANDING_LANDED : LANDING_UNDETERMINED, err};
}

/* Returns a JSON null if the node has no status, and nullptr if the request failed. */
static const cJSON *fetch_status(uint64_t *slot, const struct query *query, bool search_history)
{
    const cJSON *response = rpc_call(query->call, query->node, "getSignatureStatuses",
                                     "[[\"%s\"],{\"searchTransactionHistory\":%s}]",
                                     query->proposal->signature, search_history ? "true" : "false");
    return json_to_unsigned(slot, json_get(json_get(response, "context"), "slot"))
               ? json_get_first_child(json_get(response, "value"))
               : nullptr;
}

static bool fetch_block_height(uint64_t *height, const struct query *query, const cJSON *slot_json)
{
    uint64_t slot;
    if (!json_to_unsigned(&slot, slot_json))
        return false;
    const cJSON *block = rpc_call(query->call, query->node, "getBlock",
                                  "[%ju,{" FINALIZED ",\"transactionDetails\":\"none\","
                                  "\"rewards\":false,\"maxSupportedTransactionVersion\":1}]",
                                  (uintmax_t)slot);
    return json_to_unsigned(height, json_get(block, "blockHeight"));
}

/* Whether the node's local ledger has every block that could contain the transaction. A restart
 * from a snapshot leaves a gap, which shows as fewer blocks than their heights imply. */
static bool has_complete_ledger(const struct query *query, uint64_t start_slot)
{
    uint64_t end_slot = query->proposal->first_slot + SEARCH_RADIUS_SLOTS;
    uint64_t minimum_slot, first_height, last_height;
    if (!json_to_unsigned(&minimum_slot,
                          rpc_call(query->call, query->node, "minimumLedgerSlot", "[]")) ||
        minimum_slot > query->proposal->first_slot)
        return false;
    const cJSON *slots =
        rpc_call(query->call, query->node, "getBlocks", "[%ju,%ju,{" FINALIZED "}]",
                 (uintmax_t)(minimum_slot > start_slot ? minimum_slot : start_slot),
                 (uintmax_t)(end_slot < query->finalized_slot ? end_slot : query->finalized_slot));
    int block_count = cJSON_IsArray(slots) ? cJSON_GetArraySize(slots) : 0;
    return block_count && fetch_block_height(&first_height, query, json_get_first_child(slots)) &&
           fetch_block_height(&last_height, query, cJSON_GetArrayItem(slots, block_count - 1)) &&
           first_height + BLOCKHASH_LIFETIME_BLOCKS <= query->proposal->last_valid_height + 1 &&
           last_height > query->proposal->last_valid_height &&
           last_height - first_height + 1 == (uint64_t)block_count;
}

/* Searches the signer's transactions back to `start_slot`. Unlike getSignatureStatuses, this method
 * reports a storage error as an error. LANDING_NOT_SEEN means that the search was complete. */
static struct landing search_signer_history(const struct query *query, uint64_t start_slot)
{
    struct arena *arena = query->call->arena;
    const char *cursor = "";
    for (int page_index = 0; page_index < MAX_PAGES; page_index++) {
        const cJSON *page =
            rpc_call(query->call, query->node, "getSignaturesForAddress",
                     "[\"%s\",{" FINALIZED ",\"limit\":%d,\"minContextSlot\":%ju%s}]",
                     pubkey_to_string(arena, &query->proposal->signer), SIGNATURES_PER_PAGE,
                     (uintmax_t)query->finalized_slot, cursor);
        if (!cJSON_IsArray(page))
            break;
        struct signature signature;
        uint64_t slot = 0;
        JSON_FOR_EACH (entry, page) {
            if (json_member_equals(entry, "signature", query->proposal->signature))
                return parse_status(entry);
            if (!json_to_unsigned(&slot, json_get(entry, "slot")) ||
                !signature_parse(&signature, span_from_string(json_get_string(entry, "signature"))))
                return (struct landing){.kind = LANDING_UNVERIFIABLE};
        }
        if (!json_get_first_child(page) || slot < start_slot)
            return (struct landing){.kind = LANDING_NOT_SEEN};
        cursor = arena_format(arena, ",\"before\":\"%s\"", signature_to_string(arena, &signature));
    }
    return (struct landing){.kind = LANDING_UNVERIFIABLE};
}

/* A null from a history search proves nothing alone: Agave also returns it for a gap in its ledger
 * and for an error from long-term storage. */
static struct landing search_ledger(const struct query *query)
{
    uint64_t slot, first_slot = query->proposal->first_slot;
    uint64_t start_slot = first_slot > SEARCH_RADIUS_SLOTS ? first_slot - SEARCH_RADIUS_SLOTS : 0;
    const cJSON *status = fetch_status(&slot, query, true);
    if (status && !cJSON_IsNull(status))
        return parse_status(status);
    struct landing landing = search_signer_history(query, start_slot);
    if (landing.kind != LANDING_NOT_SEEN)
        return landing;
    bool is_proven =
        status && slot >= query->finalized_slot && has_complete_ledger(query, start_slot);
    return (struct landing){.kind = is_proven ? LANDING_EXPIRED : LANDING_UNVERIFIABLE};
}

/* Whether a node at `slot` still caches the statuses of the first block that the blockhash allows.
 * Each slot after the finalized one adds at most one block. */
static bool is_within_status_cache(const struct query *query, uint64_t slot)
{
    uint64_t max_height = query->finalized_height + (slot - query->finalized_slot);
    return max_height - query->proposal->last_valid_height <
           STATUS_CACHE_BLOCKS - BLOCKHASH_LIFETIME_BLOCKS;
}

struct landing landing_query(struct call *call, struct rpc_node *node,
                             const struct proposal *proposal)
{
    struct query query = {.call = call, .node = node, .proposal = proposal};
    uint64_t slot;
    const cJSON *status = fetch_status(&slot, &query, false);
    if (!cJSON_IsNull(status))
        return parse_status(status);
    const cJSON *epoch = rpc_call(call, node, "getEpochInfo", "[{" FINALIZED "}]");
    if (!json_to_unsigned(&query.finalized_height, json_get(epoch, "blockHeight")) ||
        !json_to_unsigned(&query.finalized_slot, json_get(epoch, "absoluteSlot")))
        return (struct landing){.kind = LANDING_UNDETERMINED};
    if (query.finalized_height <= proposal->last_valid_height)
        return (struct landing){.kind = LANDING_NOT_SEEN};

    /* A null status is evidence only if it was read at or after the finalized slot. */
    if (!cJSON_IsNull(status = fetch_status(&slot, &query, false)))
        return parse_status(status);
    if (slot < query.finalized_slot)
        return (struct landing){.kind = LANDING_UNDETERMINED};
    return is_within_status_cache(&query, slot) ? (struct landing){.kind = LANDING_EXPIRED}
                                                : search_ledger(&query);
}

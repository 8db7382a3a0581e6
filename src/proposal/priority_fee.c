#include "proposal/priority_fee.h"
#include "proposal/account_state.h"
#include "solana/compute_budget.h"
#include <stdlib.h>

/* Prices are in micro-lamports for each unit. A node reports each slot's minimum, which is usually
 * 0 even under contention, so a public cluster needs a floor. */
enum { MIN_UNIT_PRICE = 10000, MAX_UNIT_PRICE = 500000, PRICE_PERCENTILE = 75 };
enum { MAX_QUERIED_ACCOUNTS = 128 };

struct rpc_request priority_fee_create_request(struct arena *arena, const struct proposal *proposal)
{
    struct buffer params = {.arena = arena};
    size_t count = 1;
    buffer_append_format(&params, "[[\"%s\"", pubkey_to_string(arena, &proposal->signer));
    for (size_t i = 0; i < proposal->instruction_count; i++)
        for (size_t j = 0; j < proposal->instructions[i].account_count; j++) {
            const struct account_meta *meta = &proposal->instructions[i].accounts[j];
            if (meta->is_writable && !meta->is_signer && count++ < MAX_QUERIED_ACCOUNTS)
                buffer_append_format(&params, ",\"%s\"", pubkey_to_string(arena, &meta->key));
        }
    buffer_append_string(&params, "]]");
    return (struct rpc_request){.method = "getRecentPrioritizationFees",
                                .params = buffer_to_span(&params).data,
                                .is_optional = true};
}

static int compare_prices(const void *a, const void *b)
{
    const uint64_t *left = a, *right = b;
    return (*left > *right) - (*left < *right);
}

static uint64_t select_price(struct arena *arena, const char *cluster, struct span response)
{
    uint64_t *prices = nullptr, price = 0;
    size_t count = 0;
    const cJSON *slots = json_parse_lenient(arena, response, nullptr);
    JSON_FOR_EACH (slot, slots)
        ARENA_PUSH(arena, prices, count) = proposal_get_number(slot, "prioritizationFee");
    if (count) {
        qsort(prices, count, sizeof *prices, compare_prices);
        price = prices[count * PRICE_PERCENTILE / 100];
    }
    if (price < MIN_UNIT_PRICE && strcmp(cluster, "localnet") != 0)
        return MIN_UNIT_PRICE;
    return price < MAX_UNIT_PRICE ? price : MAX_UNIT_PRICE;
}

/* Returns the lamports that the signer has left above the rent-exempt minimum; negative if none. */
static __int128 compute_spare_lamports(const struct simulation *simulation)
{
    __int128 lamports = (__int128)simulation->runs->changes->before.lamports -
                        account_state_compute_wallet_minimum(simulation->runs->rent);
    for (size_t i = 0; i < simulation->part_count; i++) {
        const struct account_change *payer = simulation->runs[i].changes;
        lamports += (__int128)payer->after.lamports - payer->before.lamports;
    }
    return lamports;
}

void priority_fee_set_default(struct proposal *proposal, struct simulation *simulation,
                              struct arena *arena, const struct rpc_request *request)
{
    uint64_t price = select_price(arena, proposal->cluster, request->result);
    __int128 spare_lamports = simulation->ok ? compute_spare_lamports(simulation) : UINT64_MAX;
    cJSON *stored_part = json_get_first_child(proposal->parts);
    for (size_t i = 0; i < simulation->part_count; i++) {
        struct proposal_part part = simulation->parts[i];
        part.unit_limit = simulation_estimate_units(simulation, i);
        uint64_t fee = part.proposal.priority_fee =
            (price * part.unit_limit + MICRO_LAMPORTS - 1) / MICRO_LAMPORTS;
        if (fee > spare_lamports || builder_has_own_budget(&part.proposal) ||
            !builder_is_within_limits(&part, simulation->tables))
            fee = 0;
        spare_lamports -= fee;
        simulation->parts[i].proposal.priority_fee = fee;
        if (stored_part) {
            json_assign(json_get(stored_part, "priorityFee"), json_new_unsigned(arena, fee));
            stored_part = stored_part->next;
        } else {
            proposal->priority_fee = fee;
        }
    }
}

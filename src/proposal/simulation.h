/* Simulates an unsigned proposal, and summarizes the result. A function that returns false has
 * failed `call`; a transaction that fails is not such an error. */
#pragma once
#include "proposal/builder.h"
#include "solana/rpc/simulate.h"

struct simulation {
    struct lookup_tables tables;
    /* Each part has the unit limit to sign with. `runs[i]` is the simulation of `parts[i]`. */
    struct proposal_part *parts;
    struct rpc_simulation *runs;
    size_t part_count;
    size_t failed_index; /* of the first part that fails, or `part_count` */
    bool ok;

    /* Set by simulation_summarize. {ok, fee, unitsConsumed, unitLimit?, priorityFee?,
     * logsTruncated?, changes}, with {summary, warnings} on success and {error, errorName?, logs}
     * on failure. The figures of a batch are totals. See account_diff.h, summary.h and warning.h.
     */
    cJSON *summary;
    const cJSON *logs;           /* unsanitized, of the failed or the only part; or nullptr */
    const char *publisher_error; /* the publisher's error message, or nullptr */
    uint64_t fee, max_fee;       /* in lamports; `max_fee` includes WALLET_FEE_ALLOWANCE */
};

/* Simulates each part with the maximum unit limit. `simulation->tables` must be set. */
[[nodiscard]] bool simulation_run_parts(struct simulation *simulation, struct call *call,
                                        const struct proposal *proposal,
                                        struct rpc_simulate_options options);
/* Returns the unit limit that part `index` needs: its consumption, with a margin. */
uint32_t simulation_estimate_units(const struct simulation *simulation, size_t index);
/* Sets each part's unit limit, charges any priority fee that was set after the run, and fills in
 * the summary. */
[[nodiscard]] bool simulation_summarize(struct simulation *simulation, struct call *call);

/* Fetches the lookup tables, then runs and summarizes the simulation. */
[[nodiscard]] bool simulation_run(struct simulation *out, struct call *call,
                                  const struct proposal *proposal);

/* Returns the last `max_lines` of `logs`, each truncated and sanitized. */
cJSON *simulation_format_logs(struct arena *arena, const cJSON *logs, size_t max_lines);

/* The index of each caller's recent proposals on one cluster. It is a single value in the store, so
 * the limit on pending proposals applies across threads and replicas. */
#pragma once
#include "proposal/record.h"

struct caller_index_entry {
    char id[PROPOSAL_ID_LENGTH + 1];
    uint64_t created_at, pending_until;
};

/* Adds `proposal`, or fails `call` as `rate_limited`. Evicts the oldest entries that are not
 * pending. */
[[nodiscard]] bool caller_index_add(struct call *call, const struct proposal *proposal);
/* Stops counting `proposal` as pending. If the store fails, that happens at its expiry. */
void caller_index_release(struct call *call, const struct proposal *proposal);

/* Lists entries, newest first. `caller` is nullptr for all callers. */
[[nodiscard]] bool caller_index_list(struct caller_index_entry **entries, size_t *count,
                                     struct call *call, const struct cluster *cluster,
                                     const char *caller);

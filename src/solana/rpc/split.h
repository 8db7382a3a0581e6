/* Splits getMultipleAccounts requests for a node that accepts fewer than 100 addresses. Internal to
 * rpc/. */
#pragma once
#include "solana/rpc/client.h"

/* Runs `requests`. If the node rejects a list of addresses as too long, retries with shorter lists,
 * and merges their results. A merged result has the lowest `context.slot` of its parts. */
[[nodiscard]] bool rpc_split_perform(struct call *call, struct rpc_node *node,
                                     struct rpc_request *requests, size_t count);
/* Discards the limit that earlier requests found. */
void rpc_split_reset();

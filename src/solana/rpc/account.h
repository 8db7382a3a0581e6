/* Fetches accounts from the chain. */
#pragma once
#include "solana/rpc/client.h"

struct account {
    struct pubkey address;
    uint64_t slot; /* at which it was read */
    bool exists;   /* if false, the following members are zero */
    bool executable;
    struct pubkey owner;
    uint64_t lamports;
    uint64_t size; /* of the complete data, even if only a slice was requested */
    struct span data;
};

struct account_options {
    const char *commitment; /* nullptr for RPC_COMMITMENT */
    uint64_t min_slot;      /* sent as minContextSlot; a node that is behind is retried */
    bool sliced;            /* fetch only `length` bytes from `offset` */
    size_t offset, length;
    struct rpc_node *node;
    /* Other requests to perform in the same round trip. */
    struct rpc_request *concurrent_requests;
    size_t concurrent_count;
};

/* Fills `out[i]` for `addresses[i]`, in batches of 100. A missing account is not an error; a
 * malformed response fails `call`. `options` may be nullptr. */
[[nodiscard]] bool accounts_fetch(struct account *out, struct call *call,
                                  const struct pubkey *addresses, size_t count,
                                  const struct account_options *options);

/* Parses an RPC account object with base64 data, or `null`. Sets every member except `address` and
 * `slot`. Returns false if `node` is malformed. */
[[nodiscard]] bool account_from_json(struct account *out, struct arena *arena, const cJSON *node);

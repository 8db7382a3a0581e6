/* What one node's state proves about a submitted proposal's transaction. Only reads. */
#pragma once
#include "proposal/record.h"
#include "solana/rpc/client.h"

enum landing_kind {
    LANDING_UNDETERMINED, /* a request failed, or the transaction is not confirmed yet */
    LANDING_NOT_SEEN,     /* the node has no status for it, and it can still land */
    LANDING_LANDED,       /* in a confirmed block */
    LANDING_EXPIRED,      /* it is in no block, and can no longer land */
    LANDING_UNVERIFIABLE, /* it can no longer land, but the node cannot show whether it did */
};

struct landing {
    enum landing_kind kind;
    const cJSON *err; /* for LANDING_LANDED: the transaction's error, or a JSON null */
};

/* A failed request sets `call->error`, and never yields LANDING_EXPIRED. */
struct landing landing_query(struct call *call, struct rpc_node *node,
                             const struct proposal *proposal);

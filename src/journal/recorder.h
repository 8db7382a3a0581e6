/* Records a running `write` or `admin` call in the journal. Its entry is committed before its first
 * write, completed when it ends, and marked once the response has been delivered. */
#pragma once
#include "journal/entry.h"

/* The journal state of one tool in progress. `call->write_gate` points to that of the innermost. */
struct recorder {
    struct write_gate gate; /* first, so that the two pointers convert */
    struct recorder *parent;
    struct arena *arena; /* outlives the tool, unlike the `call->arena` of a binding */
    struct delivery_list *deliveries;
    cJSON *entry;                   /* as stored when the call began to write, or as it will be */
    cJSON *changes;                 /* recorded by the tool, and stored when it ends */
    const cJSON *arguments;         /* the tool's, once validated; never stored */
    int64_t freeze_check_expiry_ms; /* on clock_get_monotonic_ms */
    bool is_stored;
    bool has_idempotency_key;
    bool has_store_failed;
    bool is_unconfirmed; /* a reservation may be stored that `entry` lacks, so it cannot write */
    bool is_critical;    /* its writes proceed even if the journal cannot be written */
};

/* Starts recording a call of `tool`. `call->deadline_ms` must be the tool's. */
void recorder_begin(struct recorder *out, struct call *call, const char *tool, bool is_critical);
/* Stores the outcome: a success, or `call->error`, which it leaves unchanged. If the store fails,
 * the entry stays open for reconciliation. */
void recorder_end(struct recorder *recorder, struct call *call, bool succeeded);
/* For a front end, after it has sent the response to `call` or failed to. */
void recorder_mark_delivery(struct call *call, bool is_delivered);

/* Returns the recorder of the running tool, or nullptr if it only reads. */
struct recorder *recorder_get_current(const struct call *call);

/* Runs `body` in a transaction that also checks that the caller may write, and stores the entries
 * of the enclosing tools. Its failure is never `outcome_unknown`, as no write of the tool has left.
 * `body` must store the entry of `recorder`. */
[[nodiscard]] bool recorder_transact(struct recorder *recorder, struct call *call,
                                     store_transaction_body *body, void *context);

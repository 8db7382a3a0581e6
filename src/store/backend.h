/* The interface that SQLite and Redis each implement. store.c validates the arguments. */
#pragma once
#include "store/store.h"

/* The format of a new store. An older one is used as it is until store_upgrade_format. */
#define STORE_FORMAT 2

struct store_operation {
    struct call *call;
    int64_t deadline_ms; /* on clock_get_monotonic_ms */
    void *transaction;   /* the backend's state from `begin`, or nullptr */
    const char *namespace, *key;
    const struct store_range *range; /* for a read, in place of `key` */
    struct store_entry *results;
    size_t result_count;
};

struct store_backend {
    const char *name;
    bool writes_need_transaction;
    /* Calls store_add_result for each entry. */
    bool (*read)(struct store_operation *operation);
    /* Deletes the key if `entry->value` is absent. */
    enum store_result (*write)(struct store_operation *operation, struct store_entry *entry,
                               int64_t ttl_ms);
    bool (*check)(struct store_health *out, struct store_operation *operation,
                  bool check_integrity);

    /* Sets `operation->transaction`. The remaining functions take that same operation. */
    bool (*begin)(struct store_operation *operation);
    bool (*set_savepoint)(struct store_operation *operation);
    bool (*release_savepoint)(struct store_operation *operation, bool discard_writes);
    bool (*upgrade_format)(struct store_operation *operation);
    /* Ends the transaction, except on STORE_CONFLICT: it is then empty, to be run again. */
    enum store_result (*commit)(struct store_operation *operation);
    void (*rollback)(struct store_operation *operation);
};

extern const struct store_backend sqlite_backend, redis_backend;

/* Appends a copy of `key` and `value` to `operation->results`. */
[[nodiscard]] bool store_add_result(struct store_operation *operation, struct span key,
                                    struct span value, uint64_t version);
/* Returns the operation's remaining time. It is at least 1, as 0 can mean no timeout. */
int store_get_timeout_ms(const struct store_operation *operation);
/* Marks `call->error` as that of a write which may have taken effect. */
void store_mark_outcome_unknown(struct call *call);
/* Each fails `call` and returns false. */
bool store_fail_newer_format(struct call *call, const char *location, int64_t format);
bool store_fail_locked(struct call *call);

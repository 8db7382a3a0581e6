/* Durable values, in SQLite or (with SOLUA_STORE) Redis. Safe from any thread and any process.
 *
 * A namespace contains keys, and each key has a value and a version. To change one value, read it,
 * set `value` and write it back; start again on STORE_CONFLICT:
 *
 *     do {
 *         if (!store_get(&entry, call, "proposals", id)) return false;
 *         entry.value = ...;
 *     } while ((result = store_put(call, "proposals", &entry, 0)) == STORE_CONFLICT);
 *
 * To change several values atomically, use store_transact.
 *
 * The store needs no opening, and a read creates no file. Results are in `call->arena`, and errors
 * in `call->error`. An operation's timeout is the call's remaining time, clamped to between 0.2 s
 * and 5 s. It ignores `call->cancelled`, so that a cancelled call can still persist its state. */
#pragma once
#include "core/call.h"

/* Namespaces and keys are non-empty UTF-8. */
enum { STORE_MAX_KEY_BYTES = 512, STORE_MAX_VALUE_BYTES = 1 << 20 };

constexpr uint64_t STORE_ABSENT = 0;
constexpr uint64_t STORE_ANY_VERSION = UINT64_MAX;

struct store_entry {
    const char *key;
    struct span value; /* any bytes; NUL-terminated when read; `data` is nullptr if absent */
    uint64_t version;  /* STORE_ABSENT, or a number that is never repeated for this key */
};

enum store_result {
    STORE_FAILED,   /* not written, unless the error is ERROR_OUTCOME_UNKNOWN: never retry that */
    STORE_CONFLICT, /* not written, as the key has another version; no error is recorded */
    STORE_OK        /* written durably */
};

/* Reads one key. For a missing or expired key it succeeds, with the version STORE_ABSENT. */
[[nodiscard]] bool store_get(struct store_entry *out, struct call *call, const char *namespace,
                             const char *key);

/* Keys from `first`, inclusive, to `end`, exclusive, in byte order. */
struct store_range {
    const char *first, *end;
    size_t max_count; /* 0 for no limit */
    bool descending;
};

/* Returns the range of all keys that start with `prefix`, which may be "". */
struct store_range store_get_prefix_range(struct arena *arena, const char *prefix);
/* Reads the entries in `range` at one instant. Its cost depends on their count alone. */
[[nodiscard]] bool store_scan(struct store_entry **out, size_t *count, struct call *call,
                              const char *namespace, const struct store_range *range);
/* Reads every entry whose key starts with `prefix`, as store_scan does. */
[[nodiscard]] bool store_list(struct store_entry **out, size_t *count, struct call *call,
                              const char *namespace, const char *prefix);

/* Writes `entry` if its key is still at `entry->version`, and sets that to the new version. The
 * value expires after `ttl_ms`, or never if that is 0.
 *
 * Only a write whose response was lost is recorded in the write tracker. A caller records the
 * others itself if the write is the purpose of the call. */
[[nodiscard]] enum store_result store_put(struct call *call, const char *namespace,
                                          struct store_entry *entry, int64_t ttl_ms);
/* As store_put, whatever the key's version. Returns whether the result is STORE_OK. */
[[nodiscard]] bool store_set(struct call *call, const char *namespace, const char *key,
                             struct span value, int64_t ttl_ms);
[[nodiscard]] enum store_result store_delete(struct call *call, const char *namespace,
                                             const char *key, uint64_t version);

/* Returns true to commit its writes, or fails `call` and returns false to discard them. */
typedef bool store_transaction_body(struct call *call, void *context);

/* Runs `body` as one serializable transaction, which includes each store_get, store_put and
 * store_delete that it calls. Returns true once its writes are durable; an error is as for
 * STORE_FAILED. Concurrent transactions share one commit, so a contended key does not slow them.
 *
 * `body` may run on another thread, while the calling one waits, and more than once. Only its last
 * run is certain to read the stored values, so an earlier one must have no lasting effect. It must
 * not block, scan, call Lua or start a transaction. The version that store_put returns inside it is
 * valid only there. */
[[nodiscard]] bool store_transact(struct call *call, store_transaction_body *body, void *context);
/* Inside a transaction: raises the store to the current format, which older releases reject. */
[[nodiscard]] bool store_upgrade_format(struct call *call);

struct store_health {
    const char *kind;    /* "sqlite" or "redis" */
    const char *detail;  /* the file, or Redis's version and settings; never the URL */
    const char *warning; /* nullptr, or how the store could lose values and what to change */
};

/* Fails if the store is unreadable or known to be unwritable. Writes nothing. `check_integrity`
 * reads the whole SQLite file to detect corruption. `out->kind` is set in every case. */
[[nodiscard]] bool store_check(struct store_health *out, struct call *call, bool check_integrity);

/* Replaces the store with an empty one in this process's memory, whose values expire by
 * call_get_unix_ms. For specs; no other thread may be using the store. */
void store_reset_in_memory();

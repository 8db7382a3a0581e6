/* Runs the operations of redis.lua. On failure, each function has failed `operation->call`. */
#pragma once
#include "store/backend.h"

/* Reads `operation->key` or `operation->range` into `operation->results`. */
[[nodiscard]] bool redis_script_read(struct store_operation *operation);

enum redis_action { REDIS_CHECK, REDIS_PUT, REDIS_DELETE, REDIS_UPGRADE };

struct redis_change {
    enum redis_action action;
    const char *namespace;
    struct store_entry entry; /* a check requires its version; a put writes its value */
    int64_t ttl_ms;
};

/* Applies `changes` atomically, if every check among them holds. `*version` is then that of each
 * put. On STORE_CONFLICT, each check that failed has been set to its key's present entry. */
[[nodiscard]] enum store_result redis_script_commit(uint64_t *version,
                                                    struct store_operation *operation,
                                                    struct redis_change *changes, size_t count);

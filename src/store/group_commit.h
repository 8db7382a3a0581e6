/* Transactions that wait at the same time share one backend transaction, and so one disk flush.
 * The thread that finds no other at work becomes the leader, and runs them all. */
#pragma once
#include "store/backend.h"

/* Implements store_transact. `operation` gives the call and its deadline. */
[[nodiscard]] bool group_commit_run(const struct store_backend *backend,
                                    const struct store_operation *operation,
                                    store_transaction_body *body, void *context);

/* Returns the operation of the transaction whose body this thread is running, or nullptr. An error
 * in that operation's call fails every transaction of the group. */
struct store_operation *group_commit_get_current();

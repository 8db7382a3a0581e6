/* Commands to the Redis that SOLUA_STORE names, over pooled connections. Safe from any thread. */
#pragma once
#include "store/backend.h"
#include <hiredis.h>

enum { REDIS_MAX_ARGUMENTS = 16 };

/* Sends the command in `arguments`, a write at most once. Returns the reply, to be freed with
 * freeReplyObject. On a connection error or an error reply, fails the call and returns nullptr. */
[[nodiscard]] redisReply *redis_send(struct store_operation *operation,
                                     const struct span *arguments, size_t count, bool is_write);

/* Returns the string of `reply`, or an empty span for another type. */
static inline struct span redis_get_string(const redisReply *reply)
{
    return reply->str ? (struct span){reply->str, reply->len} : SPAN("");
}

/* Divides concurrency limits between callers. Safe from any thread.
 *
 * Below a limit every request is allowed, so a lone caller can use all of it. Each limit has a
 * reserve of a further quarter, for callers that use less than half of the limit. While they use
 * the reserve, the others cannot replace their finished requests, so their share falls. */
#pragma once

/* Returns `limit` plus its reserve. */
unsigned fair_share_get_max_count(unsigned limit);

/* Counts the calling thread as one request of `caller_name`, which is not copied, until
 * fair_share_release. Returns false, and counts nothing, if `limit` does not allow it. */
[[nodiscard]] bool fair_share_acquire(const char *caller_name, unsigned limit);
bool fair_share_is_counted();
/* Does nothing if the calling thread is not counted. */
void fair_share_release();

/* Returns whether the calling thread may use a resource that has `used_count` users and `limit`.
 * Only a counted thread can use the reserve. */
bool fair_share_is_allowed(unsigned used_count, unsigned limit);

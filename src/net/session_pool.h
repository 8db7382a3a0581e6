/* The pool of upstream connections, as sessions. Safe from any thread.
 *
 * The pool is LIFO, so sequential requests use one connection for each upstream. */
#pragma once
#include "net/session.h"

/* Returns an idle or new session, or nullptr if none can be created. `is_tls` is whether the
 * requests use HTTPS. If `is_optional`, creates none while file descriptors are scarce. */
struct session *session_pool_acquire(bool is_tls, bool is_optional);
void session_pool_release(struct session *session);

/* The HTTP server. One to a process. */
#pragma once
#include "http/endpoint.h"

struct server_options {
    const char *address;
    unsigned port; /* 0 picks a free one */
    unsigned workers;
    const struct endpoint *only; /* serve these alone, and not every file of routes/ */
};

/* Starts listening. Returns nullptr, or an error message in `arena`. */
[[nodiscard]] const char *server_start(struct arena *arena, const struct server_options *options);
unsigned server_get_port();

/* Rejects new calls, and returns once the requests in flight have completed. Behind a proxy
 * (SOLUA_PUBLIC_URL), also waits up to 5 s until requests stop arriving. */
void server_drain();
bool server_is_draining();

/* The default transport, on libcurl. Only http_perform calls it. */
#pragma once
#include "net/exchange.h"

/* Runs `count` `exchanges`, at most HTTP_MAX_PARALLEL, concurrently until all finish. */
void transport_run(struct call *call, struct exchange *exchanges, size_t count);

/* The health of upstream services. Thread-safe. */
#pragma once
#include "core/call.h"

/* Writes [{name, state: "up" or "down", detail?}]; only an operator gets `detail`. May block: the
 * gateway, the RPC and the store are probed, with results cached for 5 s. Any other upstream has
 * the state of its latest request. */
void readiness_write_upstreams(struct buffer *out, const struct caller *caller);

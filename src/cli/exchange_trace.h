/* `solua call --trace`. */
#pragma once
#include "net/exchange.h"

/* An `on_exchange_complete` hook: prints `exchange` to stderr, with secrets redacted. */
void trace_print_exchange(struct call *call, const struct exchange *exchange);

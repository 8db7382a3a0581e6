/* Delivers the outbox to SOLUA_WEBHOOK_URL as Standard Webhooks, on a thread of its own. */
#pragma once
#include "base/arena.h"

/* Starts the thread if SOLUA_WEBHOOK_URL is set. `arena` must outlive it. Returns nullptr, or an
 * error message. */
[[nodiscard]] const char *webhook_start(struct arena *arena);
void webhook_stop();

/* The background thread that polls every submitted proposal in the store until it is final. */
#pragma once
#include "proposal/record.h"

/* Adds `proposal` to the set that the pollers of all replicas read. Call it before the status
 * becomes `submitted`. */
[[nodiscard]] bool confirmation_register(struct call *call, const struct proposal *proposal);

void confirmation_start_poller();
/* Stops and joins the thread. Does nothing if it was not started. */
void confirmation_stop_poller();

/* Serves review pages, and polls submitted proposals, for a front end with no HTTP server. */
#pragma once
#include "base/arena.h"

/* A `get_review_base_url` hook. The first call opens a loopback port for review pages only. Returns
 * the base URL, or nullptr if no port can be opened. Safe from any thread. */
const char *review_server_open_on_demand(struct arena *arena);

/* Drains the HTTP server, if one is running, and then stops the confirmation poller. */
void review_server_close();

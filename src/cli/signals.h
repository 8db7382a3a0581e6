/* Signal handling for `serve` and `stdio`. */
#pragma once

/* Call it before any thread starts, so that every thread inherits the signal mask. */
void signals_block();
/* Returns on SIGTERM or SIGINT. Until then, reloads the tools on SIGHUP, and periodically returns
 * freed memory to the system. */
void signals_wait_for_stop();

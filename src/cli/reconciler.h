/* A thread that resolves open journal entries, with the `payment.reconciler` module of _lib. */
#pragma once

/* Call it after loader_start. Logs an error if the thread cannot be created. */
void reconciler_start();
void reconciler_stop();

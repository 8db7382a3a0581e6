/* Synchronizes the registry's registered tools with the store. */
#pragma once
#include "registration/registration.h"

/* For `dispatcher.registration_hooks`. */
extern const struct registration_hooks registration_sync_hooks;

/* With `from_store`, publishes the stored registrations now. With `watch`, starts a thread that
 * polls for other processes' changes. Returns false if the thread cannot start. */
bool registration_sync_start(bool from_store, bool watch);
/* Joins the polling thread. */
void registration_sync_stop();

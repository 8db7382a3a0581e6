/* An operator's freeze or unfreeze, from the command line or over HTTP. */
#pragma once
#include "auth/freeze.h"

/* Starts or ends the freeze of `name`, or the general one if `name` is nullptr. Returns the freezes
 * afterwards, as freeze_load does. Fails as `invalid` if the change would not affect `name`. */
const cJSON *freeze_change_apply(struct call *call, const char *name, bool is_frozen);

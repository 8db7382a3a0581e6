/* Checks that Redis accepts writes and is configured to retain them. */
#pragma once
#include "store/backend.h"

/* Implements store_check. Redis has no integrity check, so the last parameter is unused. */
[[nodiscard]] bool redis_check_health(struct store_health *out, struct store_operation *operation,
                                      bool);

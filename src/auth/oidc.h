/* Authenticates a caller by an access token of SOLUA_OIDC_ISSUER. Safe from any thread. */
#pragma once
#include "core/call.h"

/* Fills `caller` and returns true if `jwt` was accepted earlier and is still valid: neither it nor
 * its grant has expired, and the grants and the issuer's keys are unchanged. */
[[nodiscard]] bool oidc_find_cached(struct caller *caller, struct arena *arena, struct span jwt);
/* Verifies `jwt` and fills `caller`. Fails as `unauthorized` if the token is invalid, and as
 * `forbidden` if its identity has no grant. */
[[nodiscard]] bool oidc_authenticate(struct caller *caller, struct call *call, struct span jwt,
                                     const char *audience);

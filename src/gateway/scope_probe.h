/* Tests API_KEY and TENANT_ID against the gateway, which returns 403 both for a wrong tenant and
 * for a missing scope. */
#pragma once
#include "core/call.h"

/* Requests a missing resource in each scope until one is not forbidden, and returns the last HTTP
 * status. 403 means a wrong tenant, or a key with no scope. Returns 0 and fails `call` if there is
 * no response. The gateway counts only the last request against the key's rate limit. */
int gateway_probe_scopes(struct call *call);

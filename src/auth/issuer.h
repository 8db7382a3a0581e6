/* The authorization server of SOLUA_OIDC_ISSUER: discovery, and a cache of its keys. Safe from any
 * thread. */
#pragma once
#include "auth/jwt.h"
#include "core/call.h"

/* Checks the SOLUA_OIDC_ settings. Returns nullptr, or an error message. */
[[nodiscard]] const char *issuer_check_settings(struct arena *arena);
/* If there is an issuer, refreshes its keys on a thread until issuer_stop. Returns nullptr, or an
 * error message. */
[[nodiscard]] const char *issuer_start();
void issuer_stop();

/* Fills the empty `set` from the issuer, bypassing the cache. Fails `call` if it cannot. */
[[nodiscard]] bool issuer_fetch_keys(struct jwk_set *set, struct call *call);

/* Fails `call` unless a key of the issuer signed `jwt`. If no cached key did, it waits for one
 * refresh, within a rate limit that all callers share. */
[[nodiscard]] bool issuer_verify_signature(struct call *call, const struct jwt *jwt);
/* Returns a number that changes whenever the cached keys are replaced. */
uint64_t issuer_get_generation();

/* Checks that the wallets, agent and mints of a new grant exist. */
#pragma once
#include "cli/command.h"
#include "json/json.h"

/* Looks up each id and mint that the options of `invocation` put in `grant` on the platform, and a
 * mint that no wallet in its scope holds on the Solana RPC. Fails as `invalid`, naming the option,
 * if one does not exist. One that cannot be looked up gets a warning on standard error, provided
 * that a wrong value would allow no spending. */
[[nodiscard]] bool grant_lookup_check(struct call *call, const cJSON *grant,
                                      const struct invocation *invocation);

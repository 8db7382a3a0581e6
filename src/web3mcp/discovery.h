/* Loads a program's config from the chain. A valid config is cached, and reused while its
 * fingerprint is unchanged. The fingerprint covers the cluster, the program's deployment and the
 * config's header, which contains the payload's digest. */
#pragma once
#include "idl/cache.h"
#include "solana/rpc/account.h"
#include "web3mcp/config.h"

struct discovery {
    struct cluster cluster;
    struct pubkey program;
    const char *program_id, *key;
    const struct config *config; /* valid, as is `fingerprint`, until the next discovery_* call */
    const char *fingerprint;
    struct cache_entry *cache_entry;
};

/* An account to read in the same request as the check. Set its address. */
struct batched_account_read {
    struct account account;
    size_t length;    /* the number of bytes to fetch */
    bool was_fetched; /* and the config used to derive the address is still current */
};

/* Loads the cached config, if any, unverified: call discovery_confirm or discovery_reload before
 * using it. Call discovery_end even after a failure. */
[[nodiscard]] bool discovery_begin(struct discovery *out, struct call *call,
                                   struct span program_id);
/* Reads the complete config, in one round trip. Fails as `invalid` if the chain has no valid one.
 */
[[nodiscard]] bool discovery_reload(struct discovery *discovery, struct call *call);
/* Reads only the fingerprint, and reloads if that is new. `account_read` may be nullptr. */
[[nodiscard]] bool discovery_confirm(struct discovery *discovery, struct call *call,
                                     struct batched_account_read *account_read);
void discovery_end(struct discovery *discovery);

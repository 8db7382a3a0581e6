/* Loads a program's IDL from `_idl/<program>.json` in the last tools directory that has it, or else
 * from the chain. The source is read on each call, and compiled only when it has changed. */
#pragma once
#include "idl/cache.h"
#include "idl/idl.h"
#include "solana/rpc/account.h"

struct idl_lookup {
    struct pubkey program;
    const struct idl *idl;   /* nullptr if there is no valid IDL */
    struct call_error error; /* set if loading failed; unset if no IDL exists */
    const char *source;      /* "file", "metadata" or "legacy" */
    const char *fingerprint; /* of the source's bytes */
    struct cache_entry *cache_entry;
};

/* Loads the IDL of each item's `program`, in one round trip for up to 50 items. Never fails the
 * call. Release each item with idl_release. */
void idl_find_each(struct idl_lookup *items, size_t count, struct call *call);
/* As idl_find_each, and fetches the `extra` accounts, whose addresses are set, in the same round
 * trip. Returns whether that request succeeded. */
bool idl_find_each_with_accounts(struct idl_lookup *items, size_t count, struct call *call,
                                 struct account *extra, size_t extra_count);
/* Loads the IDL of `program`. If there is none, fails the call and needs no idl_release. */
[[nodiscard]] bool idl_find(struct idl_lookup *out, struct call *call,
                            const struct pubkey *program);
void idl_release(struct idl_lookup *lookup);

/* Both fail as `invalid` if the IDL's fingerprint differs from `fingerprint`, unless that is
 * nullptr. */
[[nodiscard]] bool idl_check_fingerprint(const struct idl_lookup *lookup, struct call *call,
                                         const char *fingerprint);
[[nodiscard]] bool anchor_check_fingerprint(struct call *call, const char *program_id,
                                            const char *fingerprint);

#include "solana/rpc/token_metadata.h"

bool token_metadata_read(struct token_identity *out, struct call *call, const struct account *mint,
                         const struct account *metaplex)
{
    struct cluster cluster;
    bool needs_cluster = token_identity_needs_cluster(&mint->address);
    if (needs_cluster && !rpc_get_cluster(&cluster, call))
        return false;
    *out = token_identity_decode(call->arena, needs_cluster ? &cluster : nullptr, &mint->address,
                                 (struct token_identity_source){mint->owner, mint->data},
                                 (struct token_identity_source){metaplex->owner, metaplex->data});
    return true;
}

struct account *token_metadata_list_accounts(struct arena *arena, const struct pubkey *mints,
                                             size_t count)
{
    struct account *accounts = ARENA_NEW(arena, struct account, 2 * count);
    for (size_t i = 0; i < count; i++) {
        accounts[i].address = mints[i];
        token_identity_derive_metaplex_address(&accounts[count + i].address, &mints[i]);
    }
    return accounts;
}

bool token_metadata_fetch(struct token_identity *out, struct account *accounts, struct call *call,
                          const struct pubkey *mints, size_t count)
{
    struct pubkey *addresses = ARENA_NEW(call->arena, struct pubkey, 2 * count);
    struct account *fetched = token_metadata_list_accounts(call->arena, mints, count);
    for (size_t i = 0; i < 2 * count; i++)
        addresses[i] = fetched[i].address;
    if (!accounts_fetch(fetched, call, addresses, 2 * count, nullptr))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!token_metadata_read(&out[i], call, &fetched[i], &fetched[count + i]))
            return false;
        if (accounts)
            accounts[i] = fetched[i];
    }
    return true;
}

#include "auth/oidc.h"
#include "auth/identity.h"
#include "auth/issuer.h"
#include "auth/token_cache.h"
#include "base/os/clock.h"
#include "core/settings.h"
#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>

enum { CACHE_SLOT_COUNT = 4096, STORE_TIMEOUT_MS = 2000 };

/* An accepted token. The cache is direct-mapped, and stores a digest in place of the token. */
struct cache_entry {
    uint64_t digest[crypto_generichash_BYTES / sizeof(uint64_t)];
    uint64_t generation;
    int64_t expires_at_ms;
    char token_key[DIGEST_STRING_SIZE], name[IDENTITY_NAME_SIZE];
    size_t claims_length;
    char claims[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cache_entry *cache[CACHE_SLOT_COUNT];

/* Both terms only increase, so the sum changes when either does. */
static uint64_t get_generation()
{
    return tokens_get_generation() + issuer_get_generation();
}

/* Sets `entry->digest`, and returns the slot for it. */
static struct cache_entry **find_slot(struct cache_entry *entry, struct span jwt)
{
    crypto_generichash((uint8_t *)entry->digest, sizeof entry->digest, (const uint8_t *)jwt.data,
                       jwt.len, nullptr, 0);
    return &cache[entry->digest[0] % CACHE_SLOT_COUNT];
}

bool oidc_find_cached(struct caller *caller, struct arena *arena, struct span jwt)
{
    struct cache_entry query;
    struct cache_entry **slot = find_slot(&query, jwt);
    struct cache_entry *copy = nullptr;
    pthread_mutex_lock(&lock);
    if (*slot && memcmp((*slot)->digest, query.digest, sizeof query.digest) == 0) {
        size_t size = sizeof **slot + (*slot)->claims_length + 1;
        copy = memcpy(arena_alloc_uninitialized(arena, size), *slot, size);
    }
    pthread_mutex_unlock(&lock);
    if (!copy || clock_get_unix_ms() >= copy->expires_at_ms ||
        tokens_identify_by_key(caller, arena, copy->token_key) != TOKEN_VALID ||
        copy->generation != get_generation())
        return false;
    identity_assign_to_caller(caller, copy->name, (struct span){copy->claims, copy->claims_length});
    return true;
}

static void add_to_cache(struct span jwt, const struct caller *caller, uint64_t generation,
                         int64_t expires_at_ms)
{
    struct cache_entry *entry = alloc_or_abort(sizeof *entry + caller->claims.len + 1);
    struct cache_entry **slot = find_slot(entry, jwt);
    entry->generation = generation;
    entry->expires_at_ms = expires_at_ms;
    entry->claims_length = caller->claims.len;
    memcpy(entry->claims, caller->claims.data, caller->claims.len);
    memcpy(entry->token_key, caller->token_key, sizeof entry->token_key);
    memcpy(entry->name, caller->name, strnlen(caller->name, sizeof entry->name - 1));
    pthread_mutex_lock(&lock);
    struct cache_entry *evicted = *slot;
    *slot = entry;
    pthread_mutex_unlock(&lock);
    free(evicted);
}

bool oidc_authenticate(struct caller *caller, struct call *call, struct span jwt,
                       const char *audience)
{
    uint64_t generation = get_generation();
    struct jwt token;
    const char *reason = jwt_parse(&token, call->arena, jwt);
    if (reason || (reason = jwt_check_claims(&token, call->arena, settings.oidc_issuer, audience,
                                             clock_get_unix_ms())))
        return call_fail(call, ERROR_UNAUTHORIZED, "The access token is invalid: %s", reason);
    if (!issuer_verify_signature(call, &token))
        return false;
    bool has_grant = tokens_identify_by_claims(caller, call, token.claims);
    /* Reads work while the store is down. The token then stays uncached, so the save is retried. */
    struct call store_call = call_create_child(call, STORE_TIMEOUT_MS);
    if (tokens_get_state() != TOKENS_UNREADABLE &&
        identity_save_claims(&store_call, token.claims, has_grant) && has_grant)
        add_to_cache(jwt, caller, generation, token.expires_at_ms);
    return has_grant;
}

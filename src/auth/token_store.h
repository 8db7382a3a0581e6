/* Tokens in the store. Each is one entry, keyed by the SHA-256 of its secret. Every change also
 * rewrites one revision entry, which readers poll and which serializes writers.
 *
 * Store format 1 has all tokens in one entry. It is read as it is, and migrated by the first
 * change. */
#pragma once
#include "base/encoding.h"
#include "store/store.h"
#include "json/json.h"

enum { TOKEN_MAX_RATE = 1000000 };

struct token {
    cJSON *record;        /* as token.schema.json describes; the other fields derive from it */
    struct caller caller; /* `token_key` is the hash of the secret, in hex */
    uint64_t rate;        /* calls a minute; 0 for no limit */
    /* nullptr while it is active. A revoked token stays stored, to reserve its name and secret. */
    const char *revoked_at;
};

struct token_list {
    struct token *tokens; /* by name; the active token of a name is first, then by `revoked_at` */
    size_t count;
    struct store_entry revision; /* absent if no token was ever created */
};

/* Reads only `list->revision`. Its value differs after each change to any token. */
[[nodiscard]] bool token_store_read_revision(struct token_list *list, struct call *call);
/* Reads the tokens, after token_store_read_revision. */
[[nodiscard]] bool token_store_read_tokens(struct token_list *list, struct call *call);
/* Reads the revision and the tokens. */
[[nodiscard]] bool token_store_load(struct token_list *list, struct call *call);

/* Writes `records` atomically, migrating a format 1 store in the same transaction. Returns
 * STORE_CONFLICT if any token has changed since `list` was loaded. */
[[nodiscard]] enum store_result token_store_save(const struct token_list *list, struct call *call,
                                                 cJSON *const *records, size_t count);

/* Returns the active token called `name`, or nullptr. */
struct token *token_list_find(const struct token_list *list, const char *name);
/* Fails as `unauthorized` if the token of `call->caller` has been revoked or rotated since the call
 * began. May run inside a transaction. */
[[nodiscard]] bool token_store_check_active(struct call *call);

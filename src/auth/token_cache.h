/* A running server's cache of the stored tokens. Safe from any thread. */
#pragma once
#include "core/call.h"

enum tokens_state { TOKENS_NONE_EVER, TOKENS_IN_USE, TOKENS_UNREADABLE };
enum token_match { TOKEN_UNKNOWN, TOKEN_REVOKED, TOKEN_EXPIRED, TOKEN_VALID };

/* Loads the tokens, and polls the store for changes on a thread until tokens_stop. */
void tokens_start();
void tokens_stop();

enum tokens_state tokens_get_state();
/* Returns whether the store has been read at least once. */
bool tokens_were_loaded();
/* Returns the number of tokens that are not revoked. */
size_t tokens_get_count();
/* Looks up `secret`. For TOKEN_VALID it fills `caller`, with strings in `arena`. */
[[nodiscard]] enum token_match tokens_identify(struct caller *caller, struct arena *arena,
                                               const char *secret);
/* As tokens_identify, for a caller's `token_key`. */
[[nodiscard]] enum token_match tokens_identify_by_key(struct caller *caller, struct arena *arena,
                                                      const char *key);
/* As identity_resolve, with strings in `call->arena`. */
[[nodiscard]] bool tokens_identify_by_claims(struct caller *caller, struct call *call,
                                             const struct cJSON *claims);
/* Returns a number that increases whenever a token changes. */
uint64_t tokens_get_generation();
/* Counts one call against the rate limit of `caller`. Returns 0, or the seconds to wait. */
unsigned tokens_consume_rate_limit(const struct caller *caller);

/* Access tokens from the OAuth2 client credentials grant (RFC 6749, section 4.4). They are cached
 * in memory only, and shared by the tools that have the same credentials. Safe from any thread. */
#pragma once
#include "net/credentials.h"

struct access_token {
    const char *text;
    bool is_cached; /* this call did not request it, so it may have been revoked since */
};

/* Sets `token` to an unexpired one, which `call` then redacts. If `token->text` is set on entry,
 * the API has rejected that token. Concurrent calls share one token request, and its failure. */
[[nodiscard]] bool oauth2_get_token(struct access_token *token, struct call *call,
                                    const struct credential *credential, const char *client_secret);
/* Expires every cached token. */
void oauth2_expire_tokens();

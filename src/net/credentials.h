/* The `auth` field of a tool: credentials that are added to its requests. Safe from any thread. */
#pragma once
#include "net/exchange.h"

enum credential_type {
    CREDENTIAL_API_KEY,
    CREDENTIAL_BEARER,
    CREDENTIAL_BASIC,
    CREDENTIAL_OAUTH2,
    CREDENTIAL_TYPE_COUNT
};

/* A string that its type does not use is nullptr. */
struct credential {
    enum credential_type type;
    const char *origin;                           /* the only one that receives it */
    size_t secret_index;                          /* in the `secrets` of the tool's permissions */
    const char *header, *query, *cookie, *prefix; /* of an API key; one of the first three is set */
    const char *username;                         /* nullptr if the secret is the user name */
    const char *token_url, *client_id, *scope, *audience;
    bool is_client_in_body; /* the client authenticates in the token request's body */
};

/* Sets `*out` to the Authorization header's value for Basic authentication. `call` then redacts its
 * encoding. */
[[nodiscard]] bool credentials_format_basic(const char **out, struct call *call,
                                            struct span username, struct span password);
/* As http_perform(), and adds the running tool's credentials to each request for their origin. A
 * header that a request already has is not replaced. A 401 replaces a cached access token, and a
 * read is then sent once more. Each URL must be at one of the tool's hosts. */
void credentials_perform(struct call *call, struct exchange *exchanges, size_t count);

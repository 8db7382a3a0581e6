/* Authenticates HTTP requests. A function that returns false sets `request->call.error`. */
#pragma once
#include "http/request.h"

#define AUTH_METADATA_PATH "/.well-known/oauth-protected-resource"

/* Sets the caller of requests with no credential. Call it once, before the server starts. */
void auth_set_anonymous_caller(const struct caller *caller);
/* On a developer's machine a request with no credential is an operator. This lowers it to the
 * anonymous caller, so that a model cannot approve its own payments. */
void auth_demote_implicit_operator(struct request *request);

bool auth_is_credential_required();
/* Returns a warning if no client can authenticate, or if anonymous access is on; otherwise nullptr.
 */
const char *auth_get_warning(struct arena *arena);

/* Sets the call's caller, from a credential or by the rule for callers with none. */
[[nodiscard]] bool auth_identify_caller(struct request *request);
/* Returns the public URL of /mcp, which is this server's OAuth resource identifier. */
const char *auth_format_resource_url(struct arena *arena);
/* Returns the WWW-Authenticate header for a 401 response to `request`. */
const char *auth_format_challenge(struct request *request);
/* Returns the token of an authenticated request, or nullptr if its caller has none. */
const char *auth_get_token(struct request *request);
/* Sets `caller` from the current grant of `token`, which is from auth_get_token. Returns false if
 * it has none. */
[[nodiscard]] bool auth_find_current_caller(struct caller *caller, struct arena *arena,
                                            const char *token);
/* Returns a string that changes with the role, filter or grant of `token`, which may be nullptr. */
const char *auth_describe_access(struct arena *arena, const char *token);
/* Admits one tool call, and counts it against the caller's rate limit. Fails if the client
 * disconnected while the request was queued. */
[[nodiscard]] bool auth_check_rate_limit(struct request *request);

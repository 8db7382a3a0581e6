#include "http/authentication.h"
#include "auth/jwt.h"
#include "auth/oidc.h"
#include "auth/token_cache.h"
#include "base/string.h"
#include "core/settings.h"
#include "http/cors.h"
#include "http/response.h"
#include "http/server.h"
#include "proposal/proposal.h"
#include <sodium.h>

static struct caller anonymous_caller = {.name = "anonymous", .role = ROLE_READER};

/* Returns why a credential is required, or nullptr for a local development server. */
static const char *get_auth_required_reason()
{
    if (settings.oidc_issuer)
        return "this server uses OAuth sign-in";
    if (!cors_is_bound_to_loopback())
        return "this server listens beyond loopback";
    if (!settings_is_api_key_public())
        return "this server holds a real API_KEY";
    if (settings.public_url)
        return "this server has a public URL";
    if (tokens_get_state() == TOKENS_UNREADABLE)
        return "this server cannot read its tokens just now";
    return tokens_get_state() == TOKENS_IN_USE ? "this server uses tokens" : nullptr;
}

bool auth_is_credential_required()
{
    return !settings.allow_anonymous && get_auth_required_reason();
}

const char *auth_get_warning(struct arena *arena)
{
    if (settings.allow_anonymous)
        return arena_format(arena, "callers with no credential are served, as %s",
                            settings.allow_anonymous);
    if (settings.oidc_issuer && !tokens_get_count())
        return "no identity has a grant: add one with `solua token add NAME --role ROLE --oidc "
               "CLAIM=VALUE`";
    if (!auth_is_credential_required() || !settings_is_api_key_public() || tokens_get_count() > 0)
        return nullptr;
    return arena_format(arena,
                        "no one can call this server, as %s: make a token with `solua token add "
                        "NAME --role ROLE`, set API_KEY, or pass --allow-anonymous ROLE",
                        get_auth_required_reason());
}

static const char *normalize_credential(struct request *request, const char *header_value)
{
    struct span text = string_trim(span_from_string(header_value));
    return text.len && !span_equals_string(text, PUBLIC_API_KEY) ? arena_copy(&request->arena, text)
                                                                 : nullptr;
}

static const char *parse_credential(struct request *request)
{
    const char *header = request_get_header(request, "authorization"), *bearer = nullptr;
    if (header && strncasecmp(header, "Bearer ", 7) == 0)
        bearer = normalize_credential(request, header + 7);
    return bearer ? bearer
                  : normalize_credential(request, request_get_header(request, "x-api-key"));
}

static bool is_api_key(const char *credential)
{
    /* The comparison time depends only on the length of `credential`. */
    struct span key = span_from_string(settings.api_key), candidate = span_from_string(credential);
    bool same_length = key.len == candidate.len;
    return (sodium_memcmp(candidate.data, same_length ? key.data : candidate.data, candidate.len) ==
            0) &
           same_length;
}

static bool identify_anonymous(struct request *request)
{
    const char *reason = settings.allow_anonymous ? nullptr : get_auth_required_reason();
    if (!reason && !settings.allow_anonymous &&
        (request_get_header(request, "forwarded") ||
         request_get_header(request, "x-forwarded-for")))
        reason = "the request came through a proxy";
    if (reason)
        return call_fail(&request->call, ERROR_UNAUTHORIZED,
                         "A credential is needed, as %s: send a token from `solua token add`, or "
                         "the server's API_KEY, as Authorization: Bearer or x-api-key",
                         reason);
    if (!cors_is_allowed_host(request))
        return call_fail(&request->call, ERROR_FORBIDDEN,
                         "The Host header is not one of this server's names; send a credential, or "
                         "name it in SOLUA_PUBLIC_URL");
    request->caller = anonymous_caller;
    request->is_implicit_operator = !settings.allow_anonymous;
    if (request->is_implicit_operator)
        request->caller = (struct caller){.name = anonymous_caller.name, .role = ROLE_OPERATOR};
    return true;
}

void auth_set_anonymous_caller(const struct caller *caller)
{
    anonymous_caller = *caller;
}

void auth_demote_implicit_operator(struct request *request)
{
    if (request->is_implicit_operator)
        request->caller = anonymous_caller;
}

const char *auth_format_resource_url(struct arena *arena)
{
    return arena_format(arena, "%s/mcp", proposal_format_base_url(arena, server_get_port()));
}

const char *auth_format_challenge(struct request *request)
{
    struct buffer challenge = {.arena = &request->arena};
    buffer_append_string(&challenge, "Bearer realm=\"solua\"");
    if (parse_credential(request))
        buffer_append_string(&challenge, ", error=\"invalid_token\"");
    if (settings.oidc_issuer)
        buffer_append_format(&challenge, ", resource_metadata=\"%s" AUTH_METADATA_PATH "/mcp\"",
                             proposal_format_base_url(challenge.arena, server_get_port()));
    if (settings.oidc_scopes)
        buffer_append_format(&challenge, ", scope=\"%s\"", settings.oidc_scopes);
    return buffer_to_span(&challenge).data;
}

/* A token comes first: one made from the API_KEY is meant to narrow what that key may do. */
static bool identify_by_credential(struct request *request, const char *credential)
{
    bool is_jwt = settings.oidc_issuer && jwt_has_format(credential);
    if (is_jwt && oidc_find_cached(&request->caller, &request->arena, span_from_string(credential)))
        return true;
    enum token_match match = tokens_identify(&request->caller, &request->arena, credential);
    if (match == TOKEN_EXPIRED)
        return call_fail(&request->call, ERROR_UNAUTHORIZED,
                         "This token has expired; an operator extends it with `solua token update "
                         "NAME --expires DURATION`");
    if (match != TOKEN_UNKNOWN)
        return match == TOKEN_VALID ||
               call_fail(&request->call, ERROR_UNAUTHORIZED,
                         "This token has been revoked; an operator makes another with `solua token "
                         "add`");
    request->caller = (struct caller){.name = "api-key", .role = ROLE_OPERATOR};
    if (is_api_key(credential))
        return true;
    /* The credential may be a valid token, which another replica could verify. */
    if (!tokens_were_loaded())
        return call_fail(&request->call, ERROR_BUSY,
                         "This server has not been able to read its tokens since it started; "
                         "nothing was done, so try again shortly");
    request->caller = (struct caller){};
    if (is_jwt)
        return oidc_authenticate(&request->caller, &request->call, span_from_string(credential),
                                 settings.oidc_audience
                                     ? settings.oidc_audience
                                     : auth_format_resource_url(&request->arena));
    if (settings.oidc_issuer)
        return call_fail(&request->call, ERROR_UNAUTHORIZED,
                         "The credential is neither a signed JWT nor a known token; the identity "
                         "provider must issue access tokens as JWTs");
    return call_fail(&request->call, ERROR_UNAUTHORIZED,
                     "The credential is not known: send a token from `solua token add`, or the "
                     "server's API_KEY, as Authorization: Bearer or x-api-key");
}

bool auth_identify_caller(struct request *request)
{
    const char *credential = parse_credential(request);
    if (!(credential ? identify_by_credential(request, credential) : identify_anonymous(request)))
        return false;
    request->call.caller = &request->caller;
    return true;
}

const char *auth_get_token(struct request *request)
{
    return request->caller.token_key ? parse_credential(request) : nullptr;
}

/* `token` has been authenticated, so a JWT's signature needs no second check. */
bool auth_find_current_caller(struct caller *caller, struct arena *arena, const char *token)
{
    struct jwt jwt;
    enum token_match match = tokens_identify(caller, arena, token);
    return match == TOKEN_VALID ||
           (match == TOKEN_UNKNOWN && !jwt_parse(&jwt, arena, span_from_string(token)) &&
            tokens_identify_by_claims(caller, &(struct call){.arena = arena}, jwt.claims));
}

const char *auth_describe_access(struct arena *arena, const char *token)
{
    struct caller caller;
    if (!token || !auth_find_current_caller(&caller, arena, token))
        return "";
    const struct tool_filter *filter = caller.filter ? caller.filter : &(struct tool_filter){};
    return arena_format(arena, "%d %d %s %s %.*s", caller.role, filter->read_only,
                        filter->only ? filter->only : "", filter->exclude ? filter->exclude : "",
                        SPAN_ARG(caller.grant));
}

bool auth_check_rate_limit(struct request *request)
{
    if (connection_is_closed())
        return call_fail(&request->call, ERROR_TIMEOUT,
                         "The call was cancelled before it started: the client disconnected");
    unsigned wait_s = tokens_consume_rate_limit(&request->caller);
    if (!wait_s)
        return true;
    response_add_header(request, "Retry-After", arena_format(&request->arena, "%u", wait_s));
    return call_fail(&request->call, ERROR_RATE_LIMITED,
                     "This token has reached its rate limit; try again in %u s", wait_s);
}

/* OAuth protected resource metadata (RFC 9728), from which a client finds the issuer. */
#include "base/string.h"
#include "core/settings.h"
#include "http/authentication.h"
#include "http/endpoint.h"
#include "json/write.h"

static void handle_metadata(struct request *request)
{
    struct arena *arena = &request->arena;
    if (!settings.oidc_issuer) {
        response_fail(request, 404, "This server does not use OAuth: SOLUA_OIDC_ISSUER is not set");
        return;
    }
    cJSON *metadata = json_new_object(arena);
    json_add_string(arena, metadata, "resource", auth_format_resource_url(arena));
    json_add_string(arena, metadata, "resource_name", "solua");
    json_push_string(arena, json_add(metadata, "authorization_servers", json_new_array(arena)),
                     settings.oidc_issuer);
    json_push_string(arena, json_add(metadata, "bearer_methods_supported", json_new_array(arena)),
                     "header");
    cJSON *scopes = json_new_array(arena);
    for (struct span scope, rest = span_from_string(settings.oidc_scopes);
         string_split(&scope, &rest, ' ');)
        if (scope.len)
            json_push(scopes, json_new_string_span(arena, scope));
    if (settings.oidc_scopes)
        json_add(metadata, "scopes_supported", scopes);
    response_send_json(request, 200, json_print(arena, metadata));
}

const struct endpoint endpoints_oauth[] = {
    {"GET", AUTH_METADATA_PATH "/mcp", ACCESS_PUBLIC, handle_metadata},
    {"GET", AUTH_METADATA_PATH, ACCESS_PUBLIC, handle_metadata},
    {},
};

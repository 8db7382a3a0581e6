#include "tool/loader/auth.h"
#include "base/suggestion.h"
#include "net/credentials.h"
#include "net/parameter.h"
#include "net/url.h"
#include "tool/loader/permissions.h"
#include <stdlib.h>

#define COMMON_FIELDS "type", "secret", "host", "optional"

static const char *const type_names[CREDENTIAL_TYPE_COUNT] = {"apiKey", "bearer", "basic",
                                                              "oauth2"};
static const char *const *const fields_by_type[CREDENTIAL_TYPE_COUNT] = {
    (const char *const[]){COMMON_FIELDS, "header", "query", "cookie", "prefix", nullptr},
    (const char *const[]){COMMON_FIELDS, nullptr},
    (const char *const[]){COMMON_FIELDS, "username", nullptr},
    (const char *const[]){COMMON_FIELDS, "tokenUrl", "clientId", "scope", "audience", "clientAuth",
                          nullptr},
};

struct reader {
    const struct tool_permissions *permissions;
    struct arena *arena;
    const cJSON *table;
    bool mock_secrets;
    const char *error;
};

static const char *read_string(struct reader *reader, const char *field)
{
    return arena_copy_string(reader->arena, json_get_string(reader->table, field));
}

/* As read_string(), and expands "$NAME" to the value of that setting. */
static const char *read_expanded(struct reader *reader, const char *field)
{
    const char *text = read_string(reader, field);
    if (!text || *text != '$')
        return text;
    const char *value = json_get_string(reader->permissions->settings, text + 1);
    if (!value)
        reader->error = arena_format(reader->arena, "%s must be one of this tool's settings", text);
    else if (!*value && reader->mock_secrets)
        return arena_format(reader->arena, "stand-in-for-%s", text + 1);
    else if (!*value)
        reader->error =
            arena_format(reader->arena, "%s is not set; set it and start solua again", text + 1);
    return value;
}

static const char *check_fields(struct arena *arena, const cJSON *table, int type)
{
    JSON_FOR_EACH (member, table) {
        const char *error =
            suggestion_check_name(arena, "field", member->string, fields_by_type[type]);
        bool is_boolean = strcmp(member->string, "optional") == 0;
        if (error)
            return error;
        if (is_boolean ? !cJSON_IsBool(member) : !cJSON_IsString(member))
            return arena_format(arena, "%s must be a %s", member->string,
                                is_boolean ? "boolean" : "string");
    }
    return json_get(table, "secret") ? nullptr
                                     : "secret is required: the name of an environment variable";
}

static const char *check_credential(struct arena *arena, const struct credential *credential,
                                    const char *client_auth)
{
    const char *name = credential->header ? credential->header : credential->cookie;
    if (credential->type == CREDENTIAL_API_KEY &&
        !!credential->header + !!credential->query + !!credential->cookie != 1)
        return "an apiKey needs exactly one of header, query and cookie";
    if (name &&
        (!header_is_valid(span_from_string(name), SPAN("")) || parameter_is_reserved_header(name)))
        return arena_format(arena, "%s cannot be the name of a header or a cookie", name);
    if (credential->username && strchr(credential->username, ':'))
        return "username cannot contain a colon";
    if (credential->type != CREDENTIAL_OAUTH2)
        return nullptr;
    if (!credential->token_url || !url_get_origin(arena, credential->token_url, nullptr))
        return "tokenUrl must be an http or https URL";
    if (client_auth && !credential->is_client_in_body && strcmp(client_auth, "basic") != 0)
        return "clientAuth must be \"basic\" or \"body\"";
    return credential->client_id ? nullptr : "clientId is required";
}

static const char *read_origin(const char **origin, struct reader *reader)
{
    const struct tool_permissions *permissions = reader->permissions;
    const char *host = read_expanded(reader, "host");
    if (!host && permissions->host_count != 1)
        return "host must name the one of this tool's hosts that receives the credential";
    *origin = host ? url_get_origin(reader->arena, host, nullptr) : permissions->hosts[0];
    return *origin && url_is_declared_origin(permissions, *origin)
               ? nullptr
               : "host is not among this tool's hosts";
}

static bool is_secret_unset(const cJSON *table)
{
    const char *name = json_get_string(table, "secret");
    return name && !span_from_string(getenv(name)).len;
}

bool auth_lacks_secret(const cJSON *auth)
{
    JSON_FOR_EACH (table, cJSON_IsArray(auth) ? auth : nullptr)
        if (auth_lacks_secret(table))
            return true;
    return !json_get_boolean(auth, "optional") && is_secret_unset(auth);
}

static const char *add_credential(struct tool_permissions *permissions, struct arena *arena,
                                  const cJSON *table, bool mock_secrets)
{
    int type = find_name_index(type_names, CREDENTIAL_TYPE_COUNT, json_get_string(table, "type"));
    const char *error = type < 0 ? "type must be apiKey, bearer, basic or oauth2"
                                 : check_fields(arena, table, type);
    if (error)
        return error;
    if (json_get_boolean(table, "optional") && !mock_secrets && is_secret_unset(table))
        return nullptr;
    struct reader reader = {permissions, arena, table, mock_secrets, nullptr};
    struct credential credential = {
        .type = (enum credential_type)type,
        .secret_index = permissions->secret_count,
        .header = read_string(&reader, "header"),
        .query = read_string(&reader, "query"),
        .cookie = read_string(&reader, "cookie"),
        .prefix = read_string(&reader, "prefix"),
        .scope = read_string(&reader, "scope"),
        .is_client_in_body = json_member_equals(table, "clientAuth", "body"),
    };
    credential.username = read_expanded(&reader, "username");
    credential.token_url = read_expanded(&reader, "tokenUrl");
    credential.client_id = read_expanded(&reader, "clientId");
    credential.audience = read_expanded(&reader, "audience");
    error = read_origin(&credential.origin, &reader);
    if (reader.error || error)
        return reader.error ? reader.error : error;
    if ((error = check_credential(arena, &credential, json_get_string(table, "clientAuth"))))
        return error;
    ARENA_PUSH(arena, permissions->credentials, permissions->credential_count) = credential;
    return permissions_add_secret(permissions, arena, json_get_string(table, "secret"),
                                  mock_secrets);
}

const char *auth_resolve(struct tool_permissions *permissions, struct arena *arena,
                         const cJSON *auth, bool mock_secrets)
{
    const char *error = nullptr;
    if (cJSON_IsObject(auth) && auth->child)
        error = add_credential(permissions, arena, auth, mock_secrets);
    JSON_FOR_EACH (table, cJSON_IsArray(auth) ? auth : nullptr)
        error = error ? error : add_credential(permissions, arena, table, mock_secrets);
    return error ? arena_format(arena, "auth: %s", error) : nullptr;
}

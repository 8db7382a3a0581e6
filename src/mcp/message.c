#include "mcp/message.h"
#include "base/encoding.h"
#include "base/string.h"
#include "core/caller.h"
#include "core/settings.h"
#include "json/write.h"

static const char *const legacy_revisions[] = {"2025-11-25", "2025-06-18", MCP_DEFAULT_REVISION,
                                               MCP_FIRST_REVISION};

const char *mcp_find_legacy_revision(const char *requested)
{
    int index = find_name_index(legacy_revisions, COUNT(legacy_revisions), requested);
    return index < 0 ? nullptr : legacy_revisions[index];
}

const char *mcp_get_newest_legacy_revision()
{
    return legacy_revisions[0];
}

void mcp_write_revisions(struct buffer *out)
{
    buffer_append_string(out, "[\"" MCP_MODERN "\"");
    for (size_t i = 0; i < COUNT(legacy_revisions); i++)
        buffer_append_format(out, ",\"%s\"", legacy_revisions[i]);
    buffer_append_byte(out, ']');
}

/* Omits an unreadable id, because MCP does not allow a null id. */
static struct buffer *open_response(struct mcp_response *response,
                                    const struct mcp_message *message)
{
    struct buffer *out = &response->text;
    buffer_reserve(out, 1000);
    buffer_append_string(out, "{\"jsonrpc\":\"2.0\"");
    if (message && message->id) {
        json_write_name(out, "id");
        json_write(out, message->id);
    }
    return out;
}

static int get_http_status(enum mcp_error code, bool modern)
{
    switch (code) {
    case MCP_METHOD_NOT_FOUND:
        return modern ? 404 : 200;
    case MCP_INVALID_PARAMS:
        return 200;
    case MCP_INTERNAL_ERROR:
        return 503;
    default:
        return 400;
    }
}

struct buffer *mcp_open_error(struct mcp_response *response, const struct mcp_message *message,
                              enum mcp_error code, const char *error_text)
{
    response->status = get_http_status(code, message && message->modern);
    struct buffer *out = open_response(response, message);
    buffer_append_format(out, ",\"error\":{\"code\":%d", code);
    json_write_string_member(out, "message", error_text);
    return out;
}

bool mcp_fail(struct mcp_response *response, const struct mcp_message *message, enum mcp_error code,
              const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *error_text = arena_vformat(response->text.arena, format, args);
    va_end(args);
    mcp_close(mcp_open_error(response, message, code, error_text));
    return false;
}

struct buffer *mcp_open_result(struct mcp_response *response, const struct mcp_message *message)
{
    return mcp_open_tool_result(response, message, ERROR_NONE);
}

struct buffer *mcp_open_tool_result(struct mcp_response *response,
                                    const struct mcp_message *message, enum error_kind kind)
{
    struct buffer *out = open_response(response, message);
    response->status = 200;
    buffer_append_string(out, ",\"result\":{");
    if (!message->modern && kind == ERROR_NONE)
        return out;
    buffer_append_string(out, message->modern ? "\"resultType\":\"complete\",\"_meta\":{\"" MCP_KEY(
                                                    "serverInfo") "\":" MCP_SERVER_INFO
                                              : "\"_meta\":{");
    if (kind != ERROR_NONE)
        json_write_string_member(out, "solua/errorKind", error_kind_names[kind]);
    if (strcmp(message->method, "subscriptions/listen") == 0) {
        json_write_name(out, MCP_KEY("subscriptionId"));
        json_write(out, message->id);
    }
    buffer_append_byte(out, '}');
    return out;
}

void mcp_write_caching(struct buffer *out, const struct mcp_message *message)
{
    if (message->modern)
        buffer_append_string(out, ",\"ttlMs\":0,\"cacheScope\":\"private\"");
}

void mcp_open_notification(struct buffer *out, const char *method)
{
    buffer_append_format(out, "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/%s\",\"params\":{",
                         method);
}

void mcp_close(struct buffer *out)
{
    buffer_append_string(out, "}}");
}

bool mcp_is_id(const cJSON *node)
{
    return cJSON_IsString(node) || (json_is_number(node) && !strpbrk(node->valuestring, ".eE"));
}

cJSON *mcp_parse(struct mcp_response *response, struct span text)
{
    struct arena *arena = response->text.arena;
    struct json_error error;
    struct json_scan scan;
    cJSON *json = json_parse(arena, text, (unsigned)settings.max_depth, &error);
    if (json)
        return json;
    /* Well-formed JSON that exceeds a limit still has an id, which the client is waiting for. */
    bool well_formed = json_scan(&scan, text, JSON_MAX_DEPTH);
    cJSON *id =
        well_formed ? json_parse_lenient(arena, json_find_member(text, "id"), nullptr) : nullptr;
    struct mcp_message message = {.id = mcp_is_id(id) ? id : nullptr};
    if (error.over_budget)
        mcp_fail(response, &message, MCP_INTERNAL_ERROR,
                 "Parsing the message exceeded the memory limit (SOLUA_MEMORY_BYTES); retry later");
    else
        mcp_fail(response, &message, well_formed ? MCP_INVALID_REQUEST : MCP_PARSE_ERROR,
                 "The message's JSON is invalid: %s", error.message);
    return nullptr;
}

/* Returns nullptr, or an error message. */
static const char *read_envelope(struct mcp_message *message, cJSON *json)
{
    const cJSON *id = json_get(json, "id");
    *message = (struct mcp_message){.id = mcp_is_id(id) ? id : nullptr,
                                    .method = json_get_string(json, "method"),
                                    .params = json_get(json, "params")};
    message->meta = json_get(message->params, "_meta");
    if (!cJSON_IsObject(json))
        return "A message must be a JSON object";
    if (!json_member_equals(json, "jsonrpc", "2.0"))
        return "jsonrpc must be \"2.0\"";
    if (!json_get(json, "method") && (json_get(json, "result") || json_get(json, "error")))
        return nullptr;
    if (id && !message->id)
        return "id must be a string or an integer";
    if (!message->method)
        return "method must be a string";
    if (message->params && !cJSON_IsObject(message->params) && !cJSON_IsNull(message->params))
        return "params must be an object";
    return nullptr;
}

static bool fail_version(struct mcp_response *response, const struct mcp_message *message,
                         const char *requested)
{
    const char *error_text =
        mcp_find_legacy_revision(requested)
            ? "That protocol version starts with initialize, and not with _meta"
            : "Unsupported protocol version";
    struct buffer *out = mcp_open_error(response, message, MCP_UNSUPPORTED_VERSION, error_text);
    buffer_append_string(out, ",\"data\":{\"supported\":");
    mcp_write_revisions(out);
    json_write_string_member(out, "requested", requested);
    buffer_append_byte(out, '}');
    mcp_close(out);
    return false;
}

static bool check_header(struct mcp_response *response, const struct mcp_message *message,
                         const char *name, const char *header, const char *expected)
{
    static const char prefix[] = "=?base64?", suffix[] = "?=";
    struct span value = string_trim(span_from_string(header));
    bool is_decodable = true;
    if (span_starts_with(value, prefix) &&
        span_ends_with(span_skip(value, strlen(prefix)), suffix)) {
        value = span_skip(value, strlen(prefix));
        value.len -= strlen(suffix);
        is_decodable = base64_decode(&value, response->text.arena, value);
    }
    return (header && is_decodable && span_equals_string(value, expected)) ||
           mcp_fail(response, message, MCP_HEADER_MISMATCH, "The %s header %s", name,
                    header ? "differs from the message" : "is missing");
}

/* Returns the parameter that the Mcp-Name header must repeat, or nullptr. */
static const char *get_target_name(const struct mcp_message *message)
{
    if (strcmp(message->method, "resources/read") == 0)
        return json_get_string(message->params, "uri");
    bool has_name =
        strcmp(message->method, "tools/call") == 0 || strcmp(message->method, "prompts/get") == 0;
    return has_name ? json_get_string(message->params, "name") : nullptr;
}

static bool check_modern(struct mcp_response *response, const struct mcp_message *message,
                         const struct mcp_headers *headers)
{
    const char *version = json_get_string(message->meta, MCP_KEY("protocolVersion"));
    const char *name = get_target_name(message);
    if (!version || !cJSON_IsObject(json_get(message->meta, MCP_KEY("clientCapabilities")))) {
        mcp_fail(response, message, MCP_INVALID_PARAMS, "params._meta needs %s",
                 version ? MCP_KEY("clientCapabilities") : MCP_KEY("protocolVersion"));
        response->status = 400;
        return false;
    }
    if (headers &&
        !check_header(response, message, "MCP-Protocol-Version", headers->version, version))
        return false;
    if (strcmp(version, MCP_MODERN) != 0)
        return fail_version(response, message, version);
    return !headers ||
           (check_header(response, message, "Mcp-Method", headers->method, message->method) &&
            (!name || check_header(response, message, "Mcp-Name", headers->name, name)));
}

bool mcp_read(struct mcp_message *message, struct mcp_response *response, cJSON *json,
              const struct mcp_headers *headers)
{
    const char *error_message = read_envelope(message, json),
               *header_version = headers ? headers->version : nullptr;
    if (error_message)
        return mcp_fail(response, message, MCP_INVALID_REQUEST, "%s", error_message);
    message->modern = json_get(message->meta, MCP_KEY("protocolVersion")) ||
                      span_equals_string(span_from_string(header_version), MCP_MODERN);
    if (message->modern)
        return !message->id || !message->method || check_modern(response, message, headers);
    return !header_version || mcp_find_legacy_revision(header_version) ||
           fail_version(response, message, header_version);
}

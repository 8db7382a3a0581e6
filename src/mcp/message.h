/* JSON-RPC as MCP uses it: parses messages and writes responses. */
#pragma once
#include "core/error.h"
#include "json/json.h"

#define MCP_MODERN "2026-07-28"
/* The default revision of a legacy client, and the only revision with batches. */
#define MCP_DEFAULT_REVISION "2025-03-26"
/* The only revision with no audio content. */
#define MCP_FIRST_REVISION "2024-11-05"
#define MCP_KEY(name) "io.modelcontextprotocol/" name
#define MCP_SERVER_INFO "{\"name\":\"solua\",\"version\":\"" SOLUA_VERSION "\"}"

enum mcp_error {
    MCP_PARSE_ERROR = -32700,
    MCP_INVALID_REQUEST = -32600,
    MCP_METHOD_NOT_FOUND = -32601,
    MCP_INVALID_PARAMS = -32602,
    MCP_INTERNAL_ERROR = -32603,
    MCP_RESOURCE_NOT_FOUND = -32002, /* in legacy revisions */
    MCP_HEADER_MISMATCH = -32020,
    MCP_UNSUPPORTED_VERSION = -32022,
};

/* The HTTP headers that repeat parts of a message. Each is nullptr if it was not sent. */
struct mcp_headers {
    const char *version, *method, *name;
};

struct mcp_message {
    const cJSON *id;    /* nullptr for a notification */
    const char *method; /* nullptr for a client's response, which is ignored */
    cJSON *params;
    const cJSON *meta;
    bool modern;
};

/* Start one as `{.text.arena = arena}`. */
struct mcp_response {
    struct buffer text; /* empty if the message has no response */
    int status;         /* for HTTP */
};

/* Returns nullptr, with the error in `response`, if `text` is invalid or exceeds a limit. */
cJSON *mcp_parse(struct mcp_response *response, struct span text);
/* Validates `json` for its revision and fills `message`. `headers` is nullptr on stdio. */
[[nodiscard]] bool mcp_read(struct mcp_message *message, struct mcp_response *response, cJSON *json,
                            const struct mcp_headers *headers);
/* A string or an integer, as ids and progress tokens are. */
bool mcp_is_id(const cJSON *node);

/* Returns a static copy of `requested` if it is a supported legacy revision, or else nullptr. */
const char *mcp_find_legacy_revision(const char *requested);
const char *mcp_get_newest_legacy_revision();
void mcp_write_revisions(struct buffer *out);

/* Writes an error to `response`. `message` may be nullptr. Returns false. */
PRINTF_LIKE(4)
bool mcp_fail(struct mcp_response *response, const struct mcp_message *message, enum mcp_error code,
              const char *format, ...);
/* As mcp_fail, but leaves the error open for its `data`. End it with mcp_close. */
struct buffer *mcp_open_error(struct mcp_response *response, const struct mcp_message *message,
                              enum mcp_error code, const char *error_text);
/* Opens a result with the members that its revision requires. End it with mcp_close. */
struct buffer *mcp_open_result(struct mcp_response *response, const struct mcp_message *message);
/* As mcp_open_result, with `kind` in `_meta` unless it is ERROR_NONE. A failure has no
 * structuredContent to contain it if its error object does not match the tool's outputSchema. */
struct buffer *mcp_open_tool_result(struct mcp_response *response,
                                    const struct mcp_message *message, enum error_kind kind);
/* Appends the members that forbid caching a result, which reloads and differs by credential. */
void mcp_write_caching(struct buffer *out, const struct mcp_message *message);
/* Opens the params of a notification. End it with mcp_close. */
void mcp_open_notification(struct buffer *out, const char *method);
void mcp_close(struct buffer *out);

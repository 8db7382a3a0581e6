/* The methods for prompts, resources and completion. providers.lua parses and formats them. */
#pragma once
#include "mcp/protocol.h"
#include "tool/snapshot.h"

/* Appends the member `name` of a list result: "prompts", "resources" or "resourceTemplates". */
void mcp_write_providers(struct buffer *out, const struct caller *caller, const char *name);

/* Runs `method`, which is prompts/get, resources/read or completion/complete, and stores its result
 * object in `json`. `call` requires a dispatcher with a snapshot. Fails with ERROR_UNKNOWN_TOOL if
 * the prompt or resource does not exist for the caller. `revision` may be nullptr. */
[[nodiscard]] bool mcp_run_provider(struct span *json, struct call *call, const char *method,
                                    const cJSON *params, const char *revision);
/* Returns the resource that resources/read would run for `uri`, or fails `call` as it would. */
const struct tool *mcp_find_resource(struct call *call, const struct snapshot *snapshot,
                                     const char *uri);
/* Responds to `message` with `error`. `uri` may be nullptr. */
void mcp_write_provider_error(struct mcp_response *response, const struct mcp_message *message,
                              const struct call_error *error, const char *uri);
/* Responds to `message` with the outcome of mcp_run_provider. */
void mcp_call_provider(struct mcp_response *response, struct mcp_client *client,
                       const struct mcp_message *message);

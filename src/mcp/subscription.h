/* Formats notifications of changes. `request` is the client's subscriptions/listen, or nullptr
 * for a legacy client, which is subscribed implicitly. */
#pragma once
#include "mcp/message.h"
#include "tool/tool.h"

bool mcp_subscription_includes_changes(const struct mcp_message *request, enum tool_kind kind);
/* Returns the `resourceSubscriptions` of `request`, or nullptr if it has none. */
const cJSON *mcp_subscription_get_uris(const struct mcp_message *request);

/* What to send first, on each change, and at the end. The first and last are for modern clients. */
struct span mcp_subscription_format_accepted(struct arena *arena,
                                             const struct mcp_message *request);
struct span mcp_subscription_format_changed(struct arena *arena, const struct mcp_message *request,
                                            enum tool_kind kind);
struct span mcp_subscription_format_updated(struct arena *arena, const struct mcp_message *request,
                                            const char *uri);
struct span mcp_subscription_format_ended(struct arena *arena, const struct mcp_message *request);
/* Sent after the final response on stdio, which has no stream to close. */
struct span mcp_subscription_format_cancelled(struct arena *arena,
                                              const struct mcp_message *request);

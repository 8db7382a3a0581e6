/* Subscriptions to resources. A resource is updated when a reload replaces its file or a module. */
#pragma once
#include "mcp/protocol.h"
#include "tool/snapshot.h"

enum { MAX_SUBSCRIBED_URIS = 100 };

/* Responds to resources/subscribe or resources/unsubscribe, which are legacy methods. */
void mcp_handle_resource_subscription(struct mcp_response *response, struct mcp_client *client,
                                      const struct mcp_message *message);
/* Validates the `resourceSubscriptions` of a subscriptions/listen `message`, which may be absent.
 * Returns false with the error in `response`. */
[[nodiscard]] bool mcp_check_resource_subscriptions(struct mcp_response *response,
                                                    struct mcp_client *client,
                                                    const struct mcp_message *message);
/* Returns an array of the `uris` that differ for `caller` between the two snapshots. If `uris` is
 * nullptr, it represents every fixed URI that `caller` may read. */
cJSON *mcp_list_updated_uris(struct arena *arena, const struct caller *caller, const cJSON *uris,
                             const struct snapshot *previous, const struct snapshot *current);

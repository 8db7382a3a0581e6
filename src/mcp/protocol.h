/* MCP's methods, for legacy and modern revisions and any transport. There are no sessions. */
#pragma once
#include "core/call.h"
#include "mcp/message.h"

/* The client's state and the transport's callbacks, for one message. */
struct mcp_client {
    struct call *call;                 /* with its arena, caller and trace id */
    const struct mcp_headers *headers; /* nullptr on stdio */
    const char *revision;              /* the legacy one in use; `initialize` sets it */
    bool compact;

    void *context;
    /* Sends `notification` before the response. Returns false if disconnected. May be nullptr. */
    bool (*notify)(struct mcp_client *client, struct span notification);
    /* Counts a tool call against a rate limit, or fails the call. May be nullptr. */
    bool (*check_rate_limit)(struct mcp_client *client);
    /* Returns whether the transport has stopped accepting work. May be nullptr. */
    bool (*is_shutting_down)();
    /* Handles a subscriptions/listen request; see subscription.h. */
    void (*subscribe)(struct mcp_client *client, struct mcp_response *response,
                      const struct mcp_message *request);
    /* Adds or removes a legacy subscription to `uri`, or fails the call. It is nullptr on HTTP,
     * which has no state between requests. */
    bool (*set_uri_subscription)(struct mcp_client *client, const char *uri, bool is_subscribed);
};

/* Returns whether serving `json` may run a tool, a prompt or a resource. */
bool mcp_may_block(const cJSON *json);
/* Handles `json`, a message or batch from mcp_parse, and writes `response`. */
void mcp_serve(struct mcp_response *response, struct mcp_client *client, cJSON *json);

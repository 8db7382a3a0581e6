/* A call to a published tool, with validated arguments and resolved addresses. Performs no I/O. */
#pragma once
#include "solana/instruction.h"
#include "web3mcp/discovery.h"
#include "web3mcp/web3mcp.h"

struct resolved_call {
    const struct config_tool *tool;
    const cJSON **values;          /* for each input */
    struct account_meta *accounts; /* for each account */
    struct pubkey signer;          /* if the tool needs one */
};

/* Fails the call as `invalid`, also if the tool is of the other kind. */
[[nodiscard]] bool resolved_call_create(struct resolved_call *out, struct call *call,
                                        const struct discovery *discovery,
                                        const struct web3mcp_request *request, bool is_read);

/* A Web3MCP host: lists a program's tools, reads accounts and builds proposal drafts. Safe from any
 * thread. Each function verifies the program on the chain, and allocates its result in the call's
 * arena. */
#pragma once
#include "core/call.h"
#include "idl/proposal_draft.h"
#include "json/json.h"

struct web3mcp_request {
    struct span program_id, tool;
    const cJSON *args;       /* an object, or nullptr; never converted */
    struct span signer;      /* absent for SOLUA_SIGNER */
    struct span fingerprint; /* if set, the program's fingerprint must match */
};

/* Returns {programId, cluster, fingerprint, version, programName, programVersion, tools}, or
 * nullptr. A tool is {name, isRead, needsSigner, metadata, inputs}, and an input is {name,
 * publishedName?, description?, pattern?}. */
const cJSON *web3mcp_get_config(struct call *call, struct span program_id);
/* {exists, address, account, data} */
[[nodiscard]] bool web3mcp_read(struct span *json, struct call *call,
                                const struct web3mcp_request *request);
/* Builds the draft of an `instruction` tool, for proposal_create. */
[[nodiscard]] bool web3mcp_build_draft(struct proposal_draft *out, struct call *call,
                                       const struct web3mcp_request *request);

/* Reloads the config. Fails as `invalid` if it or the program's deployment has changed, and with
 * another error kind if the chain could not be read. */
[[nodiscard]] bool web3mcp_check_fingerprint(struct call *call, const char *program_id,
                                             const char *fingerprint);

/* Programs whose tools an operator has listed for every caller. They live in the store and belong
 * to a cluster. Safe from any thread.
 *
 * A registration is data, in the shape of registration.schema.json:
 *
 *   {"as": "vault", "kind": "web3mcp", "programId": "…", "fingerprint": "…", "tools": [{
 *      "name": "deposit",              served as vault.deposit
 *      "description": "…",             already safe to show, with any claim marked as one
 *      "effect": "write",              or "read"
 *      "inputSchema": {…},
 *      "target": "web3mcp.prepare",    the tool that does the work, under the caller's own role
 *      "fixed": {"tool": "deposit"},   its arguments that no caller can set
 *      "into": "args",                 optional: the caller's arguments go inside this one,
 *      "lift": {"signer": "signer"}    but for these, from the caller's name to the target's
 *   }]}
 *
 * The target must reject a fingerprint in `fixed` that no longer matches. */
#pragma once
#include "core/call.h"
#include "json/json.h"

/* Replaces the same program's registration under that name, and rejects a name that another
 * program or a local tool has. Returns once this process serves the tools. The result is a
 * summary: {as, kind, programId, fingerprint, cluster, registeredAt, registeredBy,
 * tools: [name]}. */
[[nodiscard]] bool registration_add(cJSON **summary, struct call *call, const cJSON *registration);
/* Removes those of this cluster that match; one of `as` and `program_id` may be nullptr. Fails if
 * there is none. The result is an array of summaries. */
[[nodiscard]] bool registration_remove(cJSON **summaries, struct call *call, const char *kind,
                                       const char *as, const char *program_id);
/* The summaries of this cluster's registrations of one kind, or of all if it is nullptr. */
[[nodiscard]] bool registration_list(cJSON **summaries, struct call *call, const char *kind);

/* The declarations below are for the tool layer. */

struct registration {
    const char *key, *as;
    const char *genesis_hash;
    uint64_t version; /* differs after any change */
    const cJSON *tools, *record;
};

/* The tool layer's part of a registration. tool_invoke puts it in `call->dispatcher`, which
 * registration_add and registration_remove require. */
struct registration_hooks {
    /* Returns nullptr, or why `tool` cannot be served under the prefix `as`. */
    const char *(*validate_tool)(struct arena *arena, const char *as, const cJSON *tool);
    /* Runs after this process changes the registrations, or detects a different cluster. */
    void (*on_change)();
};

/* Lists the registrations to serve, one for each name, with no RPC request. Sets `is_guess` if the
 * cluster is not yet known; registration_resolve_cluster determines it. */
[[nodiscard]] bool registration_list_served(struct registration **out, size_t *count,
                                            bool *is_guess, struct call *call);
[[nodiscard]] bool registration_resolve_cluster(struct call *call);
/* Fails a call to `tool` unless this is the cluster that it was registered on. */
[[nodiscard]] bool registration_check_cluster(struct call *call, const char *tool,
                                              const char *genesis_hash);

/* Decides whether a platform entity is in the scope of a caller with --wallet or --agent. Every
 * entity is in the scope of any other caller, at no cost. Safe from any thread. */
#pragma once
#include "core/call.h"
#include "json/json.h"

enum scope_entity {
    SCOPE_WALLET,
    SCOPE_AGENT,
    SCOPE_TRANSACTION,
    SCOPE_POLICY,
    SCOPE_ENTITY_COUNT
};

/* "wallet", "agent", "transaction" and "policy". */
extern const char *const scope_entity_names[SCOPE_ENTITY_COUNT];

/* Fails `call` unless the entity `id` is in its caller's scope. The error is the same for an entity
 * that does not exist, and for an `id` of nullptr. A caller with --agent may read every transaction
 * of the agent's wallet, but a tool that writes is confined to those of the agent. */
[[nodiscard]] bool scope_check_entity(struct call *call, enum scope_entity entity, const char *id);

/* Sets `*wallet_ids` to an array of the wallets in the caller's scope, or to nullptr for a caller
 * that is not scoped. The array is empty if the caller's agent does not exist. */
[[nodiscard]] bool scope_get_wallets(cJSON **wallet_ids, struct call *call);

/* Removes from `*list` each item whose `wallet_member` is not a wallet in the caller's scope. For a
 * caller with --agent, an `agent_member` other than nullptr is compared instead. Fails `call` if
 * `*list`, which is valid JSON, is not an array. */
[[nodiscard]] bool scope_filter_list(struct span *list, struct call *call,
                                     const char *wallet_member, const char *agent_member);

/* Helpers for the actions in anchor.h. A result of false or nullptr means that the call has failed.
 */
#pragma once
#include "idl/loader.h"

typedef bool idl_action(struct buffer *out, struct call *call, const cJSON *request,
                        const struct idl_lookup *lookup);

/* Loads the IDL of `request.programId` and checks it against `request.fingerprint`. On success, the
 * caller releases `out` with idl_release. */
[[nodiscard]] bool anchor_load_idl(struct idl_lookup *out, struct call *call, const cJSON *request);
/* Calls `action` between anchor_load_idl and idl_release. */
[[nodiscard]] bool anchor_run_with_idl(struct buffer *out, struct call *call, const cJSON *request,
                                       idl_action *action);
[[nodiscard]] bool anchor_get_pubkey_member(struct pubkey *out, struct call *call,
                                            const cJSON *request, const char *member);
/* Returns the valid entry that `request[member]` names. `member` is "instruction" or "account". */
const struct idl_entry *anchor_get_entry(struct call *call, const cJSON *request,
                                         const char *member, const struct idl_entries *entries);

/* Builds a complete instruction from named arguments and accounts. */
#pragma once
#include "idl/idl.h"
#include "solana/instruction.h"

struct idl_request {
    const struct pubkey *program;
    const struct pubkey *signer; /* the default where signer_is_wallet is true; may be nullptr */
    const cJSON *args;           /* an object, or nullptr */
    /* An object, or nullptr. A member is an address; null, to omit an optional account; or an
     * object, for a group. These addresses override derivation. */
    const cJSON *accounts;
};

/* Encodes the arguments, and resolves the remaining accounts from fixed addresses, PDAs and
 * relations. Reads the chain only for a seed or relation that is an account's field; `idl` decodes
 * those fields. An omitted optional account becomes the program id. One error lists all unresolved
 * accounts. */
[[nodiscard]] bool idl_resolve(struct instruction *out, struct call *call, const struct idl *idl,
                               const struct idl_entry *instruction,
                               const struct idl_request *request);

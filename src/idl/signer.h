/* Which of an instruction's signing accounts default to the signer's wallet. An IDL marks an
 * account that is created from a new keypair exactly as it marks the payer: writable and signer. */
#pragma once
#include "idl/idl.h"

/* Returns false if `account_spec` does not sign, or may be an account that `instruction` creates.
 */
bool signer_is_wallet(const struct idl_entry *instruction,
                      const struct idl_instruction_account *account_spec);

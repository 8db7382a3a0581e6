/* Determines from the IDL alone which of an instruction's accounts the caller must pass. */
#pragma once
#include "idl/idl.h"

/* Returns whether `type` has an unambiguous encoding as a seed. */
bool required_accounts_can_be_seed(const struct idl_type *type);

/* Returns whether the seeds or relations of `account_spec` derive its address from the `known`
 * accounts. */
bool required_accounts_can_derive(struct arena *arena, const struct idl_entry *instruction,
                                  const struct idl_instruction_account *account_spec,
                                  const bool *known);
/* Returns whether `account_spec` can be derived when all other accounts are known. */
bool required_accounts_has_derivation(struct arena *arena, const struct idl_entry *instruction,
                                      const struct idl_instruction_account *account_spec);

/* Adds to `required` the accounts needed to derive all remaining mandatory accounts from `known`.
 * In a dependency cycle, one account is selected. */
void required_accounts_compute(bool *required, struct arena *arena,
                               const struct idl_entry *instruction, const bool *known,
                               const bool *omitted);

/* One-time keys, which sign only for the creation of their own accounts. No I/O. */
#pragma once
#include "proposal/simulation.h"

/* Fails `call` as `invalid` unless the successful `simulation` creates each key's account, and
 * leaves the key with no authority that solua can decode. */
[[nodiscard]] bool new_accounts_check(struct call *call, const struct proposal *proposal,
                                      const struct simulation *simulation);

/* Writes the signatures of the one-time keys into `bytes`, from which `transaction` was decoded. */
void new_accounts_sign(char *bytes, struct arena *arena, const struct transaction *transaction,
                       const struct proposal *proposal);

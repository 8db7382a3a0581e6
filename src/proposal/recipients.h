/* The recipients that each signer has paid, to detect an address that imitates one of them. */
#pragma once
#include "proposal/record.h"
#include "proposal/warning.h"

/* Warns of each recipient in `summary` that resembles, but is not, `signer` or an address that it
 * has paid. Fails `call` on a store error. */
[[nodiscard]] bool recipients_check(struct warning_list warnings, struct call *call,
                                    const struct pubkey *signer, const cJSON *summary);
/* Records the recipients of `proposal`, which has landed. Ignores errors, so that they cannot delay
 * its final status. */
void recipients_record(struct call *call, const struct proposal *proposal);

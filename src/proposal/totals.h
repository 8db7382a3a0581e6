/* The combined effect of a batch's transactions, each of which is simulated on the same state. No
 * I/O. */
#pragma once
#include "proposal/simulation.h"

/* Returns the token amounts of `change`, which are 0 while it is not a token account. */
uint64_t totals_get_tokens_before(const struct account_change *change);
uint64_t totals_get_tokens_after(const struct account_change *change);

/* Fails `call` as `invalid` if the parts together spend more than an account has. */
[[nodiscard]] bool totals_check_balances(struct call *call, const struct simulation *simulation);
/* Returns the changes of all parts. Those that alter only one account's balances become one. */
struct account_change *totals_merge_changes(size_t *count, struct arena *arena,
                                            const struct simulation *simulation);

/* Reads lookup tables, and resolves the keys that a v0 transaction loads from them. No function
 * sends a request if there is no table. */
#pragma once
#include "solana/message.h"

/* Fetches the tables at `addresses`. Fails `call` as `invalid` if one is not a lookup table. */
[[nodiscard]] bool lookup_tables_fetch(struct lookup_tables *out, struct call *call,
                                       const struct pubkey *addresses, size_t count);
/* Returns the `lookup_count` addresses of the tables that `transaction` uses. */
struct pubkey *lookup_table_list_addresses(struct arena *arena,
                                           const struct transaction *transaction);

/* Sets the loaded keys of `transaction`. Returns nullptr, or an error message to append to "The
 * transaction" if a table is not in `tables` or is too short. */
[[nodiscard]] const char *lookup_table_resolve_keys(struct transaction *transaction,
                                                    struct arena *arena,
                                                    struct lookup_tables tables);
/* Fetches the tables' current state. Fails `call` as `invalid` if one is missing or too short. */
[[nodiscard]] bool lookup_table_fetch_keys(struct call *call, struct transaction *transaction);
/* Uses a node's `loadedAddresses`, {writable, readonly}. Returns false if the counts mismatch. */
[[nodiscard]] bool lookup_table_fill_keys(struct transaction *transaction, const cJSON *loaded);

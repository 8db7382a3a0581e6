/* Hints for a gateway rejection that has no reason. They never cause a rejection themselves. */
#pragma once
#include "schema/schema.h"

/* Lists the strings in `args`, which `schema` has validated, that lack the format of their `x-id`:
 * "walletId is not a UUID, mint is not an address". Returns nullptr if there is none. */
const char *gateway_find_malformed_ids(const struct schema *schema, struct arena *arena,
                                       const cJSON *args);

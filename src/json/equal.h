/* Exact equality of JSON values: 1.0 is 1, members have no order, and `[]` is not `{}`. */
#pragma once
#include "json/json.h"

bool json_equal(const cJSON *a, const cJSON *b);

/* Returns a byte string that two values share if and only if they are equal. It is not JSON. */
struct span json_get_canonical_key(struct arena *arena, const cJSON *value);
void json_append_canonical_key(struct buffer *out, const cJSON *value);

/* Invariants of every IDL type. */
#pragma once
#include "fuzz.h"
#include "idl/type.h"

/* Aborts if `data` decodes to invalid JSON, or to JSON that does not round-trip. */
void fuzz_decode(struct call *call, const struct idl_type *type, struct span data);
/* Aborts if `value` encodes to bytes that do not decode completely. */
void fuzz_encode(struct call *call, const struct idl_type *type, const cJSON *value);

/* Exports IDL types and instruction accounts as JSON, with their docs sanitized.
 * bindings/lua/anchor.lua documents the format, and converts it to JSON Schema. */
#pragma once
#include "idl/idl.h"

/* Returns `type` as a tree. A recursive or oversized part is truncated. */
cJSON *idl_export_type(struct arena *arena, const struct idl_type *type);
/* Returns the accounts of `instruction`, each with a description of its default address, if any. */
cJSON *idl_export_accounts(struct arena *arena, const struct idl_entry *instruction);

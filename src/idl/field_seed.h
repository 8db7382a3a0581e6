/* Extracts a PDA seed from an instruction's arguments or an account's data. */
#pragma once
#include "idl/borsh.h"
#include "idl/idl.h"
#include "solana/rpc/account.h"

/* Sets `out` to the bytes of the field at `path` in `data`, without any length prefix. */
[[nodiscard]] bool field_get_seed(struct span *out, struct call *call, const struct idl_type *type,
                                  struct span data, const char *path, const char *root);

/* Calls field_get_seed on the data of `account`. `idl` belongs to `program`. An account with
 * another owner is decoded as a token account, with its owner's IDL, or else with `idl`. `name`
 * identifies the account in errors. */
[[nodiscard]] bool field_read_seed(struct span *out, struct call *call, const struct idl *idl,
                                   const struct pubkey *program, const struct account *account,
                                   const char *path, const char *name);

/* The two accounts in which a program may publish its IDL. */
#pragma once
#include "solana/rpc/account.h"

/* In order of preference. Current versions of Anchor write IDL_SOURCE_METADATA. */
enum idl_source { IDL_SOURCE_METADATA, IDL_SOURCE_LEGACY, IDL_SOURCE_COUNT };

struct idl_account_data {
    struct span bytes; /* `data` is nullptr if the account contains no IDL of that program */
    bool is_compressed;
};

void idl_account_derive_addresses(struct pubkey out[IDL_SOURCE_COUNT],
                                  const struct pubkey *program);
/* Locates the IDL in `account`. Returns nullptr, or an error clause such as "is not marked as
 * JSON". */
[[nodiscard]] const char *idl_account_read(struct idl_account_data *out, enum idl_source source,
                                           const struct account *account,
                                           const struct pubkey *program);
/* Decompresses `account_data` into `out`. Returns nullptr, or an error clause. */
[[nodiscard]] const char *idl_account_get_text(struct span *out, struct arena *arena,
                                               const struct idl_account_data *account_data);

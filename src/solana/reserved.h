/* The accounts that the runtime never lets a transaction write. Safe from any thread. */
#pragma once
#include "solana/key.h"

/* Returns whether the runtime demotes `address` to read-only, whatever the message requests. */
bool address_is_reserved(const struct pubkey *address);

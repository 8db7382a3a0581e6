/* The extensions of a Token-2022 mint or account. Safe from any thread. */
#pragma once
#include "solana/key.h"

/* The extension types that C code looks up. */
enum extension_type {
    EXTENSION_MINT_CLOSE_AUTHORITY = 3,
    EXTENSION_INTEREST = 10,
    EXTENSION_PERMANENT_DELEGATE = 12,
    EXTENSION_TOKEN_METADATA = 19,
    EXTENSION_SCALED_AMOUNT = 25,
};

/* Consumes the next extension. Returns false at the end; `remaining` is then empty unless it is
 * malformed. */
bool extension_next(unsigned *type, struct span *value, struct span *remaining);
/* Returns the value of the extension `type`; its `data` is nullptr if there is none. */
struct span extension_find(struct span extensions, enum extension_type type);

/* Returns an object such as {"transferFeeConfig": {...}, "immutableOwner": {}}. An extension that
 * cannot be decoded is {"data": base64}, and an unknown type is named like "unknown29". */
cJSON *extensions_to_json(struct arena *arena, struct span extensions);

/* The IDLs of the native programs, compiled on first use from native/NAME.json. Safe from any
 * thread. A file abbreviates Anchor's format:
 *
 *   extends       Another file, whose addresses, instructions and types are included
 *   tagSize       The size in bytes to which each instruction's tag is padded
 *   addresses     {account name: its fixed address}
 *   instructions  {name: {tag, title?, accounts?, args?: {name: type}}}. `accounts` is a list such
 *                 as "source:ws mint", with the flags w (writable), s (signer) and o (optional)
 *   account       The type of the program's accounts
 *   types         {name: {fields} or {alias} or {variants, tagSize}}
 *
 * A type is one of Anchor's, the name of a defined one, "T?" for an option, or
 * {"prefix": [size, T]}, which sets the size of T's length or tag. With a size of 0, a string,
 * bytes or vec extends to the end of the data, and a coption is absent if it is all zeros. */
#pragma once
#include "idl/idl.h"

/* Returns nullptr if `program` is not native, or if the memory budget is exhausted. The result is
 * never freed. */
const struct idl *native_get_idl(const struct pubkey *program);

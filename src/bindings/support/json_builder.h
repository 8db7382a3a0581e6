/* Primitives for the embedded Lua modules that build a JSON result. */
#pragma once
#include "sandbox/binding.h"

/* Adds two functions to the table on top of the stack:
 *   set_key_order(object, keys) -> object  serializes the members named in `keys` first, in order
 *   serialize(value) -> JSON               returns `value` in the form that value_push_exact pushes
 */
MAY_RAISE void json_builder_add_functions(lua_State *L);

/* Helpers for the bindings whose result is a secret if their input is one. */
#pragma once
#include "sandbox/value.h"

/* Returns the bytes of the string or secret at `index`. Raises an error for any other type. */
MAY_RAISE struct span secret_check_bytes(lua_State *L, int index);
/* Pushes `bytes` as a string, or if `is_secret` as a secret that the call then redacts. */
MAY_RAISE int secret_push_result(lua_State *L, struct span bytes, bool is_secret);
/* Pushes `bytes` with secret_push_result(), as a secret if the value at `index` is one. */
MAY_RAISE int secret_push_derived(lua_State *L, struct span bytes, int index);
/* Returns whether the value at `index`, whose JSON with its secrets included is `json`, contains a
 * secret. */
MAY_RAISE bool secret_is_in_value(lua_State *L, int index, struct span json);

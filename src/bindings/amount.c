/* The amount module. definitions/amount.lua documents it. */
#include "bindings/support/amount.h"

MAY_RAISE int module_amount(lua_State *L)
{
    return binding_new_module(L, amount_functions);
}

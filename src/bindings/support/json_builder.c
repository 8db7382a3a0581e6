#include "bindings/support/json_builder.h"
#include "sandbox/value.h"

MAY_RAISE static int l_set_key_order(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_checktype(L, 2, LUA_TTABLE);
    lua_settop(L, 2);
    lua_pushinteger(L, TABLE_KIND_OBJECT);
    lua_rawseti(L, 2, TABLE_KIND_INDEX);
    lua_setmetatable(L, 1);
    return 1;
}

MAY_RAISE static int l_serialize(lua_State *L)
{
    value_push_exact(L,
                     value_to_json(L, 1, binding_get_call(L)->arena, "the result", SECRETS_REJECT));
    return 1;
}

MAY_RAISE void json_builder_add_functions(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"set_key_order", l_set_key_order}, {"serialize", l_serialize}, {}};
    binding_set_functions(L, functions);
}

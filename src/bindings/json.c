/* The json module. */
#include "bindings/support/secret.h"
#include "json/equal.h"

MAY_RAISE static int l_decode(lua_State *L) /* decode(text) -> value */
{
    value_push(L, value_parse(L, binding_check_span(L, 1), true));
    return 1;
}

MAY_RAISE static int l_encode(lua_State *L) /* encode(value) -> text */
{
    lua_settop(L, 1);
    struct span json =
        value_to_json(L, 1, binding_get_call(L)->arena, "the value", SECRETS_INCLUDE);
    return secret_push_result(L, json, secret_is_in_value(L, 1, json));
}

/* array(list?) -> list, which is serialized as an array even if it is empty */
MAY_RAISE static int l_array(lua_State *L)
{
    if (lua_isnoneornil(L, 1))
        lua_newtable(L);
    else
        lua_settop(L, 1);
    luaL_checktype(L, -1, LUA_TTABLE);
    value_mark_array(L);
    return 1;
}

MAY_RAISE static int l_equal(lua_State *L) /* equal(a, b) -> whether they are the same JSON value */
{
    lua_settop(L, 2);
    const cJSON *a = value_to_tree(L, 1, "the first value", SECRETS_REJECT);
    const cJSON *b = value_to_tree(L, 2, "the second value", SECRETS_REJECT);
    sandbox_begin_interruptible(L);
    bool equal = json_equal(a, b);
    sandbox_end_interruptible(L);
    lua_pushboolean(L, equal);
    return 1;
}

MAY_RAISE static int l_null_tostring(lua_State *L)
{
    return binding_push_span(L, SPAN("null"));
}

MAY_RAISE int module_json(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"decode", l_decode}, {"encode", l_encode}, {"array", l_array}, {"equal", l_equal}, {}};
    static const luaL_Reg null_metamethods[] = {{"__tostring", l_null_tostring}, {}};
    binding_new_module(L, functions);
    value_push_null(L);
    binding_set_class(L, "json.null", null_metamethods, nullptr);
    lua_setfield(L, -2, "null");
    return 1;
}

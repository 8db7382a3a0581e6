/* The checking half of the schema module; lua/schema.lua adds the builder. */
#include "schema/schema.h"
#include "sandbox/options.h"

MAY_RAISE static int l_validate(lua_State *L) /* validate(schema, value) -> true | false, message */
{
    struct arena *arena = binding_get_call(L)->arena;
    lua_settop(L, 2);
    const cJSON *document = value_to_tree(L, 1, "the schema", SECRETS_REJECT);
    const cJSON *value = value_to_tree(L, 2, "the value", SECRETS_REJECT);
    const char *error = nullptr;
    struct schema_compile_error compile_error = {};
    sandbox_begin_interruptible(L);
    struct schema *schema = schema_compile(arena, document, &compile_error);
    bool valid = schema && schema_validate(schema, arena, value, &error);
    schema_free(schema);
    sandbox_end_interruptible(L);
    if (!schema)
        return luaL_argerror(L, 1, compile_error.message);
    lua_pushboolean(L, valid);
    if (valid)
        return 1;
    lua_pushstring(L, error);
    return 2;
}

MAY_RAISE static int l_check_options(lua_State *L) /* check_options(options, name...) */
{
    int count = lua_gettop(L) - 1;
    const char **names = ARENA_NEW(binding_get_call(L)->arena, const char *, (size_t)count + 1);
    for (int i = 0; i < count; i++)
        names[i] = luaL_checkstring(L, i + 2);
    options_check(L, 1, names);
    return 0;
}

MAY_RAISE int module_schema(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"validate", l_validate}, {"check_options", l_check_options}, {}};
    return binding_new_module(L, functions);
}

#include "bindings/support/batch.h"
#include "sandbox/errors.h"
#include "sandbox/value.h"

enum { MAX_REQUESTS = 1000 };

/* Sets item `index` of the list at stack index 2 to `{data}`, from the top value, if `ok`, or else
 * to `{error}`. */
MAY_RAISE static void set_entry(lua_State *L, lua_Integer index, bool ok)
{
    if (!ok)
        errors_push(L);
    lua_createtable(L, 0, 1);
    lua_insert(L, -2);
    lua_setfield(L, -2, ok ? "data" : "error");
    lua_rawseti(L, 2, index);
}

MAY_RAISE int batch_run(lua_State *L, const struct batch_kind *kind)
{
    struct call *call = binding_check_io(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t count = lua_rawlen(L, 1), prepared_count = 0;
    if (count > MAX_REQUESTS)
        return luaL_error(L, "requests has %I items; the limit is %d", (lua_Integer)count,
                          MAX_REQUESTS);
    struct exchange *exchanges = ARENA_NEW(call->arena, struct exchange, count);
    lua_Integer *indexes = ARENA_NEW(call->arena, lua_Integer, count);
    lua_settop(L, 1);
    lua_createtable(L, (int)count, 0);
    value_mark_array(L);
    for (lua_Integer index = 1; index <= (lua_Integer)count; index++) {
        if (lua_rawgeti(L, 1, index) != LUA_TTABLE)
            return luaL_error(L, "request %I is not a table", index);
        if (kind->prepare(L, 3, &exchanges[prepared_count]))
            indexes[prepared_count++] = index;
        else
            set_entry(L, index, false);
        lua_settop(L, 2);
    }
    kind->perform(call, exchanges, prepared_count);
    for (size_t i = 0; i < prepared_count; i++)
        set_entry(L, indexes[i], kind->push(L, &exchanges[i]));
    return 1;
}

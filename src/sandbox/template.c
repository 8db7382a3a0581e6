#include "sandbox/template.h"
#include "base/embedded.h"
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

static void push_json(lua_State *L, const cJSON *node)
{
    luaL_checkstack(L, 2, nullptr);
    if (json_is_number(node))
        lua_stringtonumber(L, node->valuestring);
    else if (cJSON_IsString(node))
        lua_pushstring(L, node->valuestring);
    else if (cJSON_IsBool(node))
        lua_pushboolean(L, cJSON_IsTrue(node));
    else
        lua_newtable(L);
    JSON_FOR_EACH (item, node) {
        push_json(L, item);
        if (cJSON_IsObject(node))
            lua_setfield(L, -2, item->string);
        else
            lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
}

struct span template_render(struct arena *arena, const char *path, const cJSON *data)
{
    struct span source = embedded_find(path), text;
    lua_State *L = luaL_newstate();
    if (!L || luaL_loadbufferx(L, source.data, source.len, path, "t") != LUA_OK)
        abort();
    luaL_openlibs(L);
    push_json(L, data);
    lua_call(L, 1, 1);
    text.data = lua_tolstring(L, -1, &text.len);
    text.data = arena_copy(arena, text);
    lua_close(L);
    return text;
}

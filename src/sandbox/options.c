#include "sandbox/options.h"
#include "base/string.h"
#include "base/suggestion.h"

MAY_RAISE struct options options_check(lua_State *L, int index, const char *const *names)
{
    index = lua_absindex(L, index);
    luaL_checktype(L, index, LUA_TTABLE);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        if (lua_type(L, -2) != LUA_TSTRING)
            luaL_error(L, "expected a table of named options, got a key of type %s",
                       luaL_typename(L, -2));
        const char *error_message =
            suggestion_check_name(binding_get_call(L)->arena, "option", lua_tostring(L, -2), names);
        if (error_message)
            luaL_error(L, "%s", error_message);
    }
    return (struct options){L, index};
}

MAY_RAISE struct options options_check_optional(lua_State *L, int index, const char *const *names)
{
    return lua_isnoneornil(L, index) ? (struct options){.L = L} : options_check(L, index, names);
}

MAY_RAISE int options_push(struct options options, const char *name)
{
    if (options.index)
        return value_get_raw_field(options.L, options.index, name);
    lua_pushnil(options.L);
    return LUA_TNIL;
}

MAY_RAISE static struct span read_span(struct options options, const char *name, bool is_required,
                                       bool allows_secret)
{
    lua_State *L = options.L;
    int type = options_push(options, name);
    struct span bytes =
        type == LUA_TSTRING || allows_secret ? value_reveal(L, -1) : (struct span){};
    if (!bytes.data && (is_required || type != LUA_TNIL))
        luaL_error(L, "%s must be a string, got %s", name, lua_typename(L, type));
    lua_pop(L, 1);
    return bytes;
}

MAY_RAISE struct span options_get_span(struct options options, const char *name)
{
    return read_span(options, name, false, false);
}

MAY_RAISE struct span options_require_span(struct options options, const char *name)
{
    return read_span(options, name, true, false);
}

MAY_RAISE struct span options_reveal_span(struct options options, const char *name)
{
    return read_span(options, name, false, true);
}

MAY_RAISE const char *options_get_string(struct options options, const char *name)
{
    return options_get_span(options, name).data ? options_get_json(options, name)->valuestring
                                                : nullptr;
}

MAY_RAISE uint64_t options_get_unsigned(struct options options, const char *name, lua_Integer min,
                                        uint64_t default_value)
{
    lua_State *L = options.L;
    int type = options_push(options, name);
    if (type != LUA_TNIL && (!lua_isinteger(L, -1) || lua_tointeger(L, -1) < min))
        luaL_error(L, "%s must be an integer of at least %I, got %s", name, min,
                   type == LUA_TNUMBER ? lua_tostring(L, -1) : lua_typename(L, type));
    uint64_t value = type == LUA_TNIL ? default_value : (uint64_t)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return value;
}

MAY_RAISE bool options_get_boolean(struct options options, const char *name, bool default_value)
{
    bool value =
        options_push(options, name) == LUA_TNIL ? default_value : lua_toboolean(options.L, -1);
    lua_pop(options.L, 1);
    return value;
}

MAY_RAISE cJSON *options_get_json(struct options options, const char *name)
{
    cJSON *tree = options_push(options, name) == LUA_TNIL
                      ? nullptr
                      : value_to_tree(options.L, -1, name, SECRETS_REJECT);
    lua_pop(options.L, 1);
    return tree;
}

MAY_RAISE cJSON *options_get_request_part(struct options options, const char *name)
{
    options_push(options, name);
    cJSON *tree = value_to_request_part(options.L, -1, name);
    lua_pop(options.L, 1);
    return tree;
}

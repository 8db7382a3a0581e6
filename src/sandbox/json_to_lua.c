/* JSON to Lua. */
#include "base/string.h"
#include "core/settings.h"
#include "net/redact.h"
#include "sandbox/value.h"
#include "json/decimal.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char array_metatable_key;

MAY_RAISE int value_get_raw_field(lua_State *L, int index, const char *name)
{
    index = lua_absindex(L, index);
    lua_pushstring(L, name);
    return lua_rawget(L, index);
}

MAY_RAISE struct span value_get_userdata_string(lua_State *L, int index, const char *class_name)
{
    const char *text = luaL_testudata(L, index, class_name);
    return (struct span){text, text ? lua_rawlen(L, index) - 1 : 0};
}

MAY_RAISE static char *push_string_userdata(lua_State *L, struct span text, size_t extra)
{
    char *content = lua_newuserdatauv(L, text.len + extra + 1, 0);
    content[text.len + extra] = '\0';
    return mempcpy(content, text.data, text.len);
}

MAY_RAISE int value_concat_as_string(lua_State *L)
{
    /* The other operand keeps its semantics: a secret stays secret, and nil is an error. */
    for (int i = 1; i <= 2; i++) {
        if (luaL_testudata(L, i, EXACT_CLASS) || luaL_testudata(L, i, AMOUNT_CLASS)) {
            luaL_tolstring(L, i, nullptr);
            lua_replace(L, i);
        }
    }
    lua_concat(L, 2);
    return 1;
}

MAY_RAISE struct span value_reveal(lua_State *L, int index)
{
    return lua_type(L, index) == LUA_TSTRING ? binding_check_span(L, index)
                                             : value_get_userdata_string(L, index, SECRET_CLASS);
}

MAY_RAISE static int l_secret_tostring(lua_State *L)
{
    return binding_push_span(L, SPAN(REDACTED));
}

MAY_RAISE static void set_secret_class(lua_State *L);

MAY_RAISE static int l_secret_concat(lua_State *L)
{
    struct span parts[2];
    for (int i = 0; i < 2; i++) {
        if (lua_type(L, i + 1) == LUA_TNUMBER)
            lua_tostring(L, i + 1);
        parts[i] = value_reveal(L, i + 1);
        if (!parts[i].data)
            return luaL_error(L, "attempt to concatenate a %s value", luaL_typename(L, i + 1));
    }
    memcpy(push_string_userdata(L, parts[0], parts[1].len), parts[1].data, parts[1].len);
    set_secret_class(L);
    return 1;
}

MAY_RAISE static void set_secret_class(lua_State *L)
{
    static const luaL_Reg metamethods[] = {
        {"__tostring", l_secret_tostring}, {"__concat", l_secret_concat}, {}};
    binding_set_class(L, SECRET_CLASS, metamethods, nullptr);
}

MAY_RAISE void value_push_secret(lua_State *L, struct span text)
{
    push_string_userdata(L, text, 0);
    set_secret_class(L);
}

struct span value_format_float(char out[FLOAT_STRING_SIZE], double value)
{
    int decimals = 14;
    while (snprintf(out, FLOAT_STRING_SIZE, "%.*e", decimals, value) &&
           strtod(out, nullptr) != value)
        decimals++;
    char *end = strchr(out, 'e');
    int exponent = (int)strtol(end + 1, nullptr, 10);
    for (; decimals > 0 && end[-1] == '0'; decimals--)
        end--;
    if (exponent > -7 && exponent < 21)
        snprintf(out, FLOAT_STRING_SIZE, "%.*f", decimals > exponent ? decimals - exponent : 1,
                 value);
    else
        sprintf(end - (decimals == 0), "e%+d", exponent);
    return span_from_string(out);
}

/* Whether `text` round-trips because a double preserves 15 digits: "12.5", but not "1.50" or
 * "0.0000001". */
static bool is_short_fraction(struct span text)
{
    return text.len <= 16 && text.data[text.len - 1] != '0' && !strpbrk(text.data, "eE") &&
           strchr(text.data, '.') && !strstr(text.data, "0.000000");
}

/* Pushes an integer if `text` is one that fits, or else a float if that has the same decimal value,
 * or else an exact number. Returns whether it pushed a float that is written unlike `text`. */
MAY_RAISE static bool push_number(lua_State *L, struct span text)
{
    bool negative = *text.data == '-';
    uint64_t magnitude;
    if (string_to_unsigned(&magnitude, span_skip(text, negative)) &&
        magnitude - negative <= INT64_MAX) {
        lua_pushinteger(L, (lua_Integer)(negative ? -magnitude : magnitude));
        return false;
    }
    double value;
    bool is_float = value_parse_float(&value, text.data), is_same_text = true;
    if (is_float && !is_short_fraction(text)) {
        char printed[FLOAT_STRING_SIZE];
        is_same_text = span_equal(value_format_float(printed, value), text);
        struct decimal expected = decimal_parse(text.data), actual = decimal_parse(printed);
        is_float = decimal_compare(&expected, &actual) == 0;
    }
    if (is_float)
        lua_pushnumber(L, value);
    else
        value_push_exact(L, text);
    return is_float && !is_same_text;
}

MAY_RAISE void value_restore_notation(lua_State *L, int table, const char *name, lua_Integer index)
{
    int value = lua_gettop(L);
    if (lua_type(L, value) == LUA_TNUMBER && !lua_isinteger(L, value) &&
        lua_getmetatable(L, table) && lua_rawgeti(L, -1, TABLE_NOTATIONS_INDEX) == LUA_TTABLE &&
        (name ? value_get_raw_field(L, -1, name) : lua_rawgeti(L, -1, index)) == LUA_TSTRING &&
        strtod(lua_tostring(L, -1), nullptr) == lua_tonumber(L, value)) {
        value_push_exact(L, binding_check_span(L, -1));
        lua_replace(L, value);
    }
    lua_settop(L, value);
}

void value_push_null(lua_State *L)
{
    lua_pushlightuserdata(L, nullptr);
}

MAY_RAISE static void push_kind_metatable(lua_State *L, int kind, int key_count)
{
    lua_createtable(L, key_count, 1);
    lua_pushinteger(L, kind);
    lua_rawseti(L, -2, TABLE_KIND_INDEX);
}

MAY_RAISE void value_mark_array(lua_State *L)
{
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &array_metatable_key) == LUA_TNIL) {
        lua_pop(L, 1);
        push_kind_metatable(L, TABLE_KIND_ARRAY, 0);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &array_metatable_key);
    }
    lua_setmetatable(L, -2);
}

MAY_RAISE static void push_tree_string(lua_State *L, const char *stored)
{
    binding_push_span(L, json_get_bytes(binding_get_call(L)->arena, stored));
}

/* Objects with the same keys share a metatable, cached at `metatable_cache` by a hash of the keys'
 * addresses. The metatable only orders keys, so a collision affects nothing else. */
MAY_RAISE static void mark_object(lua_State *L, const cJSON *object, int count, uint64_t hash,
                                  int metatable_cache)
{
    if (lua_rawgeti(L, metatable_cache, (lua_Integer)hash) == LUA_TNIL) {
        lua_pop(L, 1);
        push_kind_metatable(L, TABLE_KIND_OBJECT, count);
        lua_Integer index = 0;
        JSON_FOR_EACH (member, object) {
            sandbox_check_time(L);
            push_tree_string(L, member->string);
            lua_rawseti(L, -2, ++index);
        }
        lua_pushvalue(L, -1);
        lua_rawseti(L, metatable_cache, (lua_Integer)hash);
    }
    lua_setmetatable(L, -2);
}

MAY_RAISE static bool push_node(lua_State *L, const cJSON *node, int metatable_cache);

/* Sets `node` in the table at `table`, and pops its key from the top. The table's notations, or nil
 * if it has none yet, are at `table + 1`. */
MAY_RAISE static void set_entry(lua_State *L, int table, const cJSON *node, int metatable_cache)
{
    if (push_node(L, node, metatable_cache)) {
        if (lua_isnil(L, table + 1)) {
            lua_newtable(L);
            lua_replace(L, table + 1);
        }
        lua_pushvalue(L, -2);
        lua_pushstring(L, node->valuestring);
        lua_rawset(L, table + 1);
    }
    lua_rawset(L, table);
}

/* Replaces the shared metatable of `table` by a copy that has the notations on top. */
MAY_RAISE static void attach_notations(lua_State *L, int table, int key_count)
{
    lua_getmetatable(L, table);
    lua_createtable(L, key_count, 2);
    for (lua_Integer index = TABLE_KIND_INDEX; index <= key_count; index++) {
        lua_rawgeti(L, -2, index);
        lua_rawseti(L, -2, index);
    }
    lua_pushvalue(L, -3);
    lua_rawseti(L, -2, TABLE_NOTATIONS_INDEX);
    lua_setmetatable(L, table);
}

MAY_RAISE static void push_container(lua_State *L, const cJSON *node, int metatable_cache)
{
    bool is_array = node->type == cJSON_Array;
    int count = cJSON_GetArraySize(node), key_count = is_array ? 0 : count,
        table = lua_gettop(L) + 1;
    luaL_checkstack(L, 10, nullptr);
    lua_createtable(L, count - key_count, key_count);
    lua_pushnil(L);
    uint64_t hash = 0;
    lua_Integer index = 0;
    JSON_FOR_EACH (child, node) {
        if (is_array) {
            lua_pushinteger(L, ++index);
        } else {
            push_tree_string(L, child->string);
            hash = (hash ^ (uintptr_t)lua_topointer(L, -1)) * 0x9E3779B97F4A7C15;
        }
        set_entry(L, table, child, metatable_cache);
    }
    lua_pushvalue(L, table);
    if (is_array)
        value_mark_array(L);
    else
        mark_object(L, node, count, hash, metatable_cache);
    lua_pop(L, 1);
    if (!lua_isnil(L, -1))
        attach_notations(L, table, key_count);
    lua_settop(L, table);
}

/* Returns as push_number does. */
MAY_RAISE static bool push_node(lua_State *L, const cJSON *node, int metatable_cache)
{
    sandbox_check_time(L);
    if (node->type == cJSON_Raw)
        return push_number(L, span_from_string(node->valuestring));
    if (node->type == cJSON_String)
        push_tree_string(L, node->valuestring);
    else if (node->type == cJSON_Object || node->type == cJSON_Array)
        push_container(L, node, metatable_cache);
    else if (node->type == cJSON_NULL)
        value_push_null(L);
    else
        lua_pushboolean(L, node->type == cJSON_True);
    return false;
}

MAY_RAISE void value_push(lua_State *L, const cJSON *node)
{
    if (!node || node->type == cJSON_NULL) {
        lua_pushnil(L);
        return;
    }
    lua_newtable(L);
    push_node(L, node, lua_gettop(L));
    lua_remove(L, -2);
}

MAY_RAISE static void check_value_count(lua_State *L, struct span json)
{
    enum { MIN_JSON_BYTES = 2, MIN_LUA_BYTES = 16 }; /* of one value */
    size_t max_values = settings.lua_bytes / MIN_LUA_BYTES;
    struct json_scan scan;
    if (json.len / MIN_JSON_BYTES <= max_values || !json_scan(&scan, json, JSON_MAX_DEPTH) ||
        scan.value_count <= max_values)
        return;
    binding_fail(L, ERROR_LIMIT,
                 "JSON of %zu values exceeds Lua's memory limit of %ju bytes (SOLUA_LUA_BYTES)",
                 scan.value_count, (uintmax_t)settings.lua_bytes);
}

MAY_RAISE cJSON *value_parse(lua_State *L, struct span json, bool strict)
{
    check_value_count(L, json);
    struct json_error error;
    struct call *call = binding_get_call(L);
    sandbox_begin_interruptible(L);
    cJSON *tree = strict ? json_parse(call->arena, json, JSON_MAX_DEPTH, &error)
                         : json_parse_lenient(call->arena, json, &error);
    sandbox_end_interruptible(L);
    if (!tree && error.over_budget) {
        call_fail_busy(call);
        binding_raise(L);
    }
    if (!tree)
        luaL_error(L, "this is not JSON: %s", error.message);
    return tree;
}

MAY_RAISE void value_push_json(lua_State *L, struct span json)
{
    value_push(L, value_parse(L, json, false));
}

MAY_RAISE cJSON *value_to_tree(lua_State *L, int index, const char *label, enum secret_mode secrets)
{
    return value_parse(L, value_to_json(L, index, binding_get_call(L)->arena, label, secrets),
                       false);
}

MAY_RAISE cJSON *value_to_request_part(lua_State *L, int index, const char *label)
{
    if (lua_isnoneornil(L, index))
        return nullptr;
    cJSON *object = value_to_tree(L, index, label, SECRETS_INCLUDE);
    if (!cJSON_IsObject(object))
        luaL_error(L, "%s must be a table with named keys, received JSON %s", label,
                   json_get_type_name(object));
    return object;
}

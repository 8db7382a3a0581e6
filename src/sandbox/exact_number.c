/* Exact numbers: JSON numbers that retain their text, and convert to floats for arithmetic. */
#include "base/string.h"
#include "sandbox/value.h"
#include "json/decimal.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_EXCERPT_BYTES = 40 };

/* nullptr unless the value at `index` is an exact value whose JSON is a number. */
MAY_RAISE static const char *get_number_text(lua_State *L, int index)
{
    const char *text = value_get_userdata_string(L, index, EXACT_CLASS).data;
    return text && (*text == '-' || (*text >= '0' && *text <= '9')) ? text : nullptr;
}

bool value_parse_float(double *value, const char *text)
{
    *value = strtod(text, nullptr);
    /* An integer beyond 64 signed bits may be an amount, which must never be rounded. */
    return isfinite(*value) && (strpbrk(text, ".eE") || strcmp(text, "-0") == 0);
}

MAY_RAISE bool value_coerce_float(lua_State *L, int index)
{
    const char *text = get_number_text(L, index);
    double number;
    if (!text || !value_parse_float(&number, text))
        return false;
    index = lua_absindex(L, index);
    lua_pushnumber(L, number);
    lua_replace(L, index);
    return true;
}

/* Calls the metamethod `event` of the second operand if that is an amount, and returns true. */
MAY_RAISE static bool delegate_to_amount(lua_State *L, const char *event)
{
    if (!luaL_testudata(L, 2, AMOUNT_CLASS) || luaL_getmetafield(L, 2, event) == LUA_TNIL)
        return false;
    lua_insert(L, 1);
    lua_call(L, 2, 1);
    return true;
}

MAY_RAISE static int apply_operator(lua_State *L, int operation, const char *event)
{
    if (delegate_to_amount(L, event))
        return 1;
    for (int index = 1; index <= 2; index++) {
        struct span text = value_get_userdata_string(L, index, EXACT_CLASS);
        if (text.data && !value_coerce_float(L, index))
            return luaL_error(
                L,
                "the exact number %s is too large for arithmetic; use amount.of "
                "for an integer up to 2^64-1",
                string_format_excerpt(binding_get_call(L)->arena, text, MAX_EXCERPT_BYTES));
    }
    lua_arith(L, operation);
    return 1;
}

#define DEFINE_OPERATOR(name, operation)                                                           \
    MAY_RAISE static int l_##name(lua_State *L)                                                    \
    {                                                                                              \
        return apply_operator(L, operation, "__" #name);                                           \
    }
DEFINE_OPERATOR(add, LUA_OPADD)
DEFINE_OPERATOR(sub, LUA_OPSUB)
DEFINE_OPERATOR(mul, LUA_OPMUL)
DEFINE_OPERATOR(div, LUA_OPDIV)
DEFINE_OPERATOR(idiv, LUA_OPIDIV)
DEFINE_OPERATOR(mod, LUA_OPMOD)
DEFINE_OPERATOR(pow, LUA_OPPOW)
DEFINE_OPERATOR(unm, LUA_OPUNM)

/* Returns the JSON text of the operand at `index`, or nullptr for NaN. It may use `buffer`. */
MAY_RAISE static const char *format_operand(char buffer[FLOAT_STRING_SIZE], lua_State *L, int index)
{
    const char *text = get_number_text(L, index);
    if (text)
        return text;
    if (lua_type(L, index) != LUA_TNUMBER)
        luaL_error(L, "attempt to compare an exact number with a %s value",
                   luaL_typename(L, index));
    if (lua_isinteger(L, index)) {
        snprintf(buffer, FLOAT_STRING_SIZE, "%lld", lua_tointeger(L, index));
        return buffer;
    }
    double number = lua_tonumber(L, index);
    if (isinf(number))
        return number > 0 ? "1e1000000000000000000" : "-1e1000000000000000000";
    return isnan(number) ? nullptr : value_format_float(buffer, number).data;
}

static int compare_texts(const char *left_text, const char *right_text)
{
    struct decimal left = decimal_parse(left_text), right = decimal_parse(right_text);
    return decimal_compare(&left, &right);
}

/* Compares decimal digits, so that no operand is rounded. */
MAY_RAISE static int compare_operands(lua_State *L, const char *event, bool result_if_equal)
{
    if (delegate_to_amount(L, event))
        return 1;
    char buffers[2][FLOAT_STRING_SIZE];
    const char *left = format_operand(buffers[0], L, 1), *right = format_operand(buffers[1], L, 2);
    int order = left && right ? compare_texts(left, right) : 1;
    lua_pushboolean(L, order ? order < 0 : result_if_equal);
    return 1;
}

MAY_RAISE static int l_lt(lua_State *L)
{
    return compare_operands(L, "__lt", false);
}

MAY_RAISE static int l_le(lua_State *L)
{
    return compare_operands(L, "__le", true);
}

MAY_RAISE static int l_eq(lua_State *L)
{
    const char *left = get_number_text(L, 1), *right = get_number_text(L, 2);
    lua_pushboolean(L, left && right ? compare_texts(left, right) == 0
                                     : span_equal(value_get_userdata_string(L, 1, EXACT_CLASS),
                                                  value_get_userdata_string(L, 2, EXACT_CLASS)));
    return 1;
}

MAY_RAISE static int l_tostring(lua_State *L)
{
    return binding_push_span(L, value_get_userdata_string(L, 1, EXACT_CLASS));
}

MAY_RAISE void value_push_exact(lua_State *L, struct span text)
{
    static const luaL_Reg metamethods[] = {{"__add", l_add},
                                           {"__sub", l_sub},
                                           {"__mul", l_mul},
                                           {"__div", l_div},
                                           {"__idiv", l_idiv},
                                           {"__mod", l_mod},
                                           {"__pow", l_pow},
                                           {"__unm", l_unm},
                                           {"__eq", l_eq},
                                           {"__lt", l_lt},
                                           {"__le", l_le},
                                           {"__tostring", l_tostring},
                                           {"__concat", value_concat_as_string},
                                           {}};
    *(char *)mempcpy(lua_newuserdatauv(L, text.len + 1, 0), text.data, text.len) = '\0';
    binding_set_class(L, EXACT_CLASS, metamethods, nullptr);
}

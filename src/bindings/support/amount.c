/* Token amounts from 0 to 2^64-1, with arithmetic that never wraps or rounds. */
#include "solana/amount.h"
#include "base/string.h"
#include "bindings/support/amount.h"
#include "json/decimal.h"
#include <math.h>
#include <stdckdint.h>

/* Raises `invalid`, not a tool error, because an amount usually comes from the caller. */
MAY_RAISE static int raise_invalid_amount(lua_State *L, struct span text, const char *error_message)
{
    struct call *call = binding_get_call(L);
    return binding_fail(L, ERROR_INVALID, "The amount %s %s",
                        string_format_excerpt(call->arena, text, 40), error_message);
}

MAY_RAISE static struct span check_amount_string(lua_State *L, int index)
{
    if (lua_type(L, index) == LUA_TSTRING)
        return binding_check_span(L, index);
    if (lua_isinteger(L, index))
        return span_from_string(
            arena_format(binding_get_call(L)->arena, "%lld", lua_tointeger(L, index)));
    struct span exact = value_get_userdata_string(L, index, EXACT_CLASS);
    if (!exact.data)
        luaL_argerror(L, index,
                      lua_type(L, index) == LUA_TNUMBER
                          ? "a float cannot be an amount; use an integer or a string"
                          : "expected an amount, an integer or a string of digits");
    return exact;
}

MAY_RAISE uint64_t value_check_amount(lua_State *L, int index)
{
    const uint64_t *amount = luaL_testudata(L, index, AMOUNT_CLASS);
    if (amount)
        return *amount;
    if (lua_isinteger(L, index) && lua_tointeger(L, index) >= 0)
        return (uint64_t)lua_tointeger(L, index);
    uint64_t units = 0;
    struct span text = check_amount_string(L, index);
    if (!string_to_unsigned(&units, text))
        raise_invalid_amount(L, text,
                             text.len && strspn(text.data, "0123456789") == text.len
                                 ? "is too large"
                                 : "is not a non-negative integer of base units");
    return units;
}

MAY_RAISE static unsigned check_decimals(lua_State *L, int index)
{
    value_coerce_float(L, index);
    lua_Integer decimals = luaL_checkinteger(L, index);
    luaL_argcheck(L, decimals >= 0 && decimals <= AMOUNT_MAX_DECIMALS, index, "must be 0 to 255");
    return (unsigned)decimals;
}

MAY_RAISE static int push_checked(lua_State *L, bool failed, const uint64_t *units,
                                  const char *error_message)
{
    if (failed)
        return luaL_error(L, "%s", error_message);
    value_push_amount(L, *units);
    return 1;
}

MAY_RAISE static int l_add(lua_State *L)
{
    uint64_t sum;
    bool failed = ckd_add(&sum, value_check_amount(L, 1), value_check_amount(L, 2));
    return push_checked(L, failed, &sum, "the sum is too large for an amount");
}

MAY_RAISE static int l_subtract(lua_State *L)
{
    uint64_t difference;
    bool failed = ckd_sub(&difference, value_check_amount(L, 1), value_check_amount(L, 2));
    return push_checked(L, failed, &difference, "an amount cannot be negative");
}

MAY_RAISE static int l_multiply(lua_State *L)
{
    uint64_t product;
    bool failed = ckd_mul(&product, value_check_amount(L, 1), value_check_amount(L, 2));
    return push_checked(L, failed, &product, "the product is too large for an amount");
}

MAY_RAISE static uint64_t check_divisor(lua_State *L)
{
    uint64_t divisor = value_check_amount(L, 2);
    if (!divisor)
        luaL_error(L, "an amount cannot be divided by zero");
    return divisor ? divisor : 1;
}

MAY_RAISE static int l_floor_divide(lua_State *L)
{
    value_push_amount(L, value_check_amount(L, 1) / check_divisor(L));
    return 1;
}

MAY_RAISE static int l_remainder(lua_State *L)
{
    value_push_amount(L, value_check_amount(L, 1) % check_divisor(L));
    return 1;
}

MAY_RAISE static int l_divide(lua_State *L)
{
    return luaL_error(L, "/ would give a float; divide amounts with //");
}

MAY_RAISE static int l_equal(lua_State *L)
{
    const uint64_t *a = luaL_testudata(L, 1, AMOUNT_CLASS), *b = luaL_testudata(L, 2, AMOUNT_CLASS);
    lua_pushboolean(L, a && b && *a == *b);
    return 1;
}

MAY_RAISE static int l_less(lua_State *L)
{
    lua_pushboolean(L, value_check_amount(L, 1) < value_check_amount(L, 2));
    return 1;
}

MAY_RAISE static int l_less_or_equal(lua_State *L)
{
    lua_pushboolean(L, value_check_amount(L, 1) <= value_check_amount(L, 2));
    return 1;
}

MAY_RAISE static int push_formatted(lua_State *L, unsigned decimals)
{
    char text[AMOUNT_STRING_SIZE];
    lua_pushstring(L, amount_format(text, value_check_amount(L, 1), decimals));
    return 1;
}

MAY_RAISE static int l_tostring(lua_State *L)
{
    return push_formatted(L, 0);
}

MAY_RAISE static int l_format(lua_State *L) /* amount:format(decimals) -> "1.5" */
{
    return push_formatted(L, check_decimals(L, 2));
}

MAY_RAISE static int
l_integer(lua_State *L) /* amount:integer(), for APIs that expect a JSON number */
{
    uint64_t units = value_check_amount(L, 1);
    if (units > LUA_MAXINTEGER)
        return luaL_error(L, "the amount is too large for an integer");
    lua_pushinteger(L, (lua_Integer)units);
    return 1;
}

MAY_RAISE void value_push_amount(lua_State *L, uint64_t units)
{
    static const luaL_Reg metamethods[] = {{"__add", l_add},
                                           {"__sub", l_subtract},
                                           {"__mul", l_multiply},
                                           {"__idiv", l_floor_divide},
                                           {"__mod", l_remainder},
                                           {"__div", l_divide},
                                           {"__eq", l_equal},
                                           {"__lt", l_less},
                                           {"__le", l_less_or_equal},
                                           {"__tostring", l_tostring},
                                           {"__concat", value_concat_as_string},
                                           {}};
    static const luaL_Reg methods[] = {{"format", l_format}, {"integer", l_integer}, {}};
    *(uint64_t *)lua_newuserdatauv(L, sizeof units, 0) = units;
    binding_set_class(L, AMOUNT_CLASS, metamethods, methods);
}

MAY_RAISE static int l_of(lua_State *L) /* of(integer or digits) */
{
    value_push_amount(L, value_check_amount(L, 1));
    return 1;
}

/* Returns the shortest digits that identify the float at `index`, with no exponent. */
MAY_RAISE static struct span check_float_string(lua_State *L, int index)
{
    char printed[FLOAT_STRING_SIZE];
    double value = lua_tonumber(L, index);
    if (!(fabs(value) < 0x1p53))
        luaL_argerror(L, index,
                      lua_pushfstring(L, "the float %f is not below 2^53; use a string", value));
    struct decimal digits = decimal_parse(value_format_float(printed, value).data);
    int64_t decimals =
        digits.count && digits.count > digits.exponent ? digits.count - digits.exponent : 0;
    return span_from_string(arena_format(binding_get_call(L)->arena, "%.*f", (int)decimals, value));
}

MAY_RAISE static int l_parse(lua_State *L) /* parse("1.5", decimals) */
{
    uint64_t units = 0;
    bool is_float = lua_type(L, 1) == LUA_TNUMBER && !lua_isinteger(L, 1);
    struct span text = is_float ? check_float_string(L, 1) : check_amount_string(L, 1);
    const char *error_message = amount_parse(&units, text, check_decimals(L, 2));
    if (error_message)
        return raise_invalid_amount(L, text, error_message);
    value_push_amount(L, units);
    return 1;
}

const luaL_Reg amount_functions[] = {{"of", l_of}, {"parse", l_parse}, {}};

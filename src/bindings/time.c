/* The time module: RFC 3339 text, and the seconds since 1970 that ctx.now() returns. */
#include "base/rfc3339.h"
#include "sandbox/value.h"
#include <math.h>

/* The years 0000 to 9999. */
constexpr double MIN_TIME_MS = -62'167'219'200'000.0;
constexpr double MAX_TIME_MS = 253'402'300'799'999.0;

MAY_RAISE static int l_parse(lua_State *L) /* parse(text, name?) -> seconds */
{
    struct timespec time;
    if (!rfc3339_parse_time(&time, binding_check_span(L, 1)))
        return binding_fail(L, ERROR_INVALID,
                            "%s must be an RFC 3339 time, such as 2026-03-01T10:00:00Z",
                            luaL_optstring(L, 2, "The text"));
    if (time.tv_nsec)
        lua_pushnumber(L, (double)time.tv_sec + (double)time.tv_nsec / 1e9);
    else
        lua_pushinteger(L, time.tv_sec);
    return 1;
}

MAY_RAISE static int l_format(lua_State *L) /* format(seconds) -> text */
{
    value_coerce_float(L, 1);
    double unix_ms = round(luaL_checknumber(L, 1) * 1000);
    luaL_argcheck(L, unix_ms >= MIN_TIME_MS && unix_ms <= MAX_TIME_MS, 1,
                  "seconds must be within the years 0000 to 9999");
    time_t seconds = (time_t)floor(unix_ms / 1000);
    int milliseconds = (int)((int64_t)unix_ms - seconds * 1000);
    struct tm fields;
    gmtime_r(&seconds, &fields);
    struct arena *arena = binding_get_call(L)->arena;
    lua_pushstring(L, arena_format(arena, "%04d-%02d-%02dT%02d:%02d:%02d%sZ", fields.tm_year + 1900,
                                   fields.tm_mon + 1, fields.tm_mday, fields.tm_hour, fields.tm_min,
                                   fields.tm_sec,
                                   milliseconds ? arena_format(arena, ".%03d", milliseconds) : ""));
    return 1;
}

MAY_RAISE int module_time(lua_State *L)
{
    static const luaL_Reg functions[] = {{"parse", l_parse}, {"format", l_format}, {}};
    return binding_new_module(L, functions);
}

/* The registration module: lists a program's tools for every caller. */
#include "registration/registration.h"
#include "sandbox/options.h"

MAY_RAISE static int push_result(lua_State *L, bool ok, cJSON *const *value)
{
    if (!ok)
        return binding_raise(L);
    value_push(L, *value);
    return 1;
}

MAY_RAISE static int l_add(lua_State *L) /* add(registration) -> summary */
{
    cJSON *summary;
    struct call *call = binding_check_io(L);
    const cJSON *registration = value_to_tree(L, 1, "the registration", SECRETS_REJECT);
    return push_result(L, registration_add(&summary, call, registration), &summary);
}

MAY_RAISE static int l_remove(lua_State *L) /* remove{kind?, as?, programId?} -> summaries */
{
    static const char *const names[] = {"kind", "as", "programId", nullptr};
    cJSON *summaries;
    struct call *call = binding_check_io(L);
    struct options options = options_check(L, 1, names);
    const char *kind = options_get_string(options, "kind"), *as = options_get_string(options, "as");
    const char *program_id = options_get_string(options, "programId");
    return push_result(L, registration_remove(&summaries, call, kind, as, program_id), &summaries);
}

MAY_RAISE static int l_list(lua_State *L) /* list(kind?) -> summaries */
{
    cJSON *summaries;
    const char *kind = luaL_optstring(L, 1, nullptr);
    return push_result(L, registration_list(&summaries, binding_check_io(L), kind), &summaries);
}

MAY_RAISE int module_registration(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"add", l_add}, {"remove", l_remove}, {"list", l_list}, {}};
    return binding_new_module(L, functions);
}

#include "bindings/support/secret.h"
#include "net/redact.h"

MAY_RAISE struct span secret_check_bytes(lua_State *L, int index)
{
    struct span bytes = value_reveal(L, index);
    return bytes.data ? bytes : binding_check_span(L, index);
}

MAY_RAISE int secret_push_result(lua_State *L, struct span bytes, bool is_secret)
{
    if (!is_secret)
        return binding_push_span(L, bytes);
    if (!redact_add_secret(binding_get_call(L), bytes))
        return binding_raise(L);
    value_push_secret(L, bytes);
    return 1;
}

MAY_RAISE int secret_push_derived(lua_State *L, struct span bytes, int index)
{
    return secret_push_result(L, bytes, luaL_testudata(L, index, SECRET_CLASS));
}

MAY_RAISE bool secret_is_in_value(lua_State *L, int index, struct span json)
{
    struct call *call = binding_get_call(L);
    return call->permissions && call->permissions->secret_count &&
           !span_equal(json, value_to_json(L, index, call->arena, "the value", SECRETS_REDACT));
}

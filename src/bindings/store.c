/* The store module: durable JSON values, in a namespace that the tools of one group share. */
#include "store/store.h"
#include "base/os/clock.h"
#include "sandbox/options.h"
#include <math.h>
#include <sodium.h>

enum { MAX_TTL_S = 10 * 366 * 86400, MAX_BACKOFF_MS = 32 };
enum { KEY = 1, VALUE = 2, FUNCTION = 2, OPTIONS = 3 };

static const char *get_namespace(const struct call *call)
{
    const char *tool = call->permissions->tool;
    return arena_format(call->arena, "group.%.*s", (int)strcspn(tool, "."), tool);
}

MAY_RAISE static const char *check_key(lua_State *L)
{
    struct span key = binding_check_span(L, KEY);
    luaL_argcheck(L, strlen(key.data) == key.len, KEY, "key must not contain a NUL byte");
    return key.data;
}

MAY_RAISE static int64_t check_ttl_ms(lua_State *L)
{
    lua_settop(L, OPTIONS);
    int type = options_push(
        options_check_optional(L, OPTIONS, (const char *const[]){"ttl", nullptr}), "ttl");
    double seconds = type == LUA_TNUMBER || value_coerce_float(L, -1) ? lua_tonumber(L, -1) : 0;
    lua_pop(L, 1);
    luaL_argcheck(L, type == LUA_TNIL || (seconds > 0 && seconds <= MAX_TTL_S), OPTIONS,
                  "ttl must be a number of seconds above 0, and at most ten years");
    return (int64_t)ceil(seconds * 1000);
}

/* Pushes the value of `key`, or nil, and returns its version. */
MAY_RAISE static uint64_t push_stored(lua_State *L, const char *key)
{
    struct call *call = binding_check_io(L);
    struct store_entry entry;
    struct json_scan scan;
    if (!store_get(&entry, call, get_namespace(call), key))
        return binding_raise(L);
    if (!entry.value.data)
        lua_pushnil(L);
    else if (json_scan(&scan, entry.value, JSON_MAX_DEPTH))
        value_push_json(L, entry.value);
    else
        luaL_error(L, "the stored value of the key %s is corrupt: it is not JSON", key);
    return entry.version;
}

/* Stores the value at `index`, or deletes for nil. False if the key is no longer at `version`. */
MAY_RAISE static bool write_entry(lua_State *L, const char *key, int index, uint64_t version,
                                  int64_t ttl_ms)
{
    struct call *call = binding_check_io(L);
    struct store_entry entry = {.key = key, .version = version};
    if (!lua_isnil(L, index))
        entry.value = value_to_json(L, index, call->arena, "the value", SECRETS_REJECT);
    if (call->permissions->effect != EFFECT_READ && !call_begin_write(call))
        binding_raise(L);
    enum store_result result = entry.value.data
                                   ? store_put(call, get_namespace(call), &entry, ttl_ms)
                                   : store_delete(call, get_namespace(call), key, version);
    if (result == STORE_FAILED)
        binding_raise(L);
    if (result == STORE_OK && call->permissions->effect != EFFECT_READ)
        write_tracker_record_store_change(call);
    return result == STORE_OK;
}

MAY_RAISE static int l_get(lua_State *L) /* get(key) -> value or nil */
{
    push_stored(L, check_key(L));
    return 1;
}

MAY_RAISE static int l_set(lua_State *L) /* set(key, value, {ttl}?) */
{
    const char *key = check_key(L);
    luaL_argcheck(L, !lua_isnoneornil(L, VALUE), VALUE, "to remove a value, use store.delete");
    write_entry(L, key, VALUE, STORE_ANY_VERSION, check_ttl_ms(L));
    return 0;
}

MAY_RAISE static int l_delete(lua_State *L) /* delete(key) */
{
    const char *key = check_key(L);
    lua_pushnil(L);
    write_entry(L, key, lua_gettop(L), STORE_ANY_VERSION, 0);
    return 0;
}

/* Replaces the top value with the result of calling the update function on it. */
MAY_RAISE static void apply_function(lua_State *L)
{
    struct sandbox *sandbox = sandbox_from_state(L);
    int index = lua_gettop(L);
    lua_pushvalue(L, FUNCTION);
    lua_insert(L, index);
    sandbox->io_disabled_reason = "in store.update's function, which may run more than once";
    int status = lua_pcall(L, 1, LUA_MULTRET, 0);
    sandbox->io_disabled_reason = nullptr;
    sandbox->interruptible = false;
    if (status != LUA_OK)
        lua_error(L);
    /* A forgotten `return` must not wipe a running total. */
    if (lua_gettop(L) < index)
        luaL_error(L, "store.update's function must return the new value, or nil to delete it");
    lua_settop(L, index);
}

MAY_RAISE static int l_update(lua_State *L) /* update(key, fn, {ttl}?) -> the new value */
{
    const char *key = check_key(L);
    luaL_checktype(L, FUNCTION, LUA_TFUNCTION);
    int64_t ttl_ms = check_ttl_ms(L);
    for (uint32_t backoff_ms = 1;; backoff_ms += backoff_ms < MAX_BACKOFF_MS ? backoff_ms : 0) {
        uint64_t version = push_stored(L, key);
        apply_function(L);
        if (write_entry(L, key, lua_gettop(L), version, ttl_ms))
            return 1;
        lua_pop(L, 1);
        arena_free(binding_get_call(L)->arena);
        /* Random backoff, so that conflicting updates do not retry at the same time. */
        clock_sleep_ms(randombytes_uniform(backoff_ms));
        sandbox_check_time(L);
    }
}

MAY_RAISE int module_store(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"get", l_get}, {"set", l_set}, {"delete", l_delete}, {"update", l_update}, {}};
    return binding_new_module(L, functions);
}

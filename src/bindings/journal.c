/* The journal module. Below operator, each function reaches only the caller's own entries. */
#include "bindings/support/journal_fields.h"
#include "journal/query.h"
#include "sandbox/options.h"

enum { DEFAULT_PAGE_SIZE = 50, MAX_PAGE_SIZE = 200 };
constexpr uint64_t MAX_TIME_MS = 253'402'300'799'999; /* the end of the year 9999 */

MAY_RAISE static int push_result(lua_State *L, const cJSON *result)
{
    if (!result)
        return binding_raise(L);
    value_push(L, result);
    return 1;
}

/* Returns the `caller` option, or below operator the caller's own name. */
MAY_RAISE static const char *check_caller_filter(lua_State *L, struct options options)
{
    const struct caller *caller = binding_get_call(L)->caller;
    const char *name = options_get_string(options, "caller");
    if (caller->role == ROLE_OPERATOR)
        return name;
    if (name && strcmp(name, caller->name) != 0)
        binding_fail(L, ERROR_FORBIDDEN,
                     "caller must be %s: only an operator reads the journal entries of others",
                     caller->name);
    return caller->name;
}

static int64_t clamp_time(uint64_t time_ms)
{
    return (int64_t)(time_ms < MAX_TIME_MS ? time_ms : MAX_TIME_MS);
}

MAY_RAISE static struct journal_query check_range(lua_State *L, struct options options)
{
    return (struct journal_query){
        .caller = check_caller_filter(L, options),
        .since_ms = clamp_time(options_get_unsigned(options, "sinceMs", 0, 0)),
        .until_ms = clamp_time(options_get_unsigned(options, "untilMs", 0, MAX_TIME_MS))};
}

/* list{caller?, tool?, status?, walletId?, open?, sinceMs?, untilMs?, cursor?, limit?} -> page */
MAY_RAISE static int l_list(lua_State *L)
{
    static const char *const names[] = {"caller",  "tool",    "status", "walletId", "open",
                                        "sinceMs", "untilMs", "cursor", "limit",    nullptr};
    struct call *call = binding_check_io(L);
    struct options options = options_check_optional(L, 1, names);
    struct journal_query query = check_range(L, options);
    query.tool = options_get_string(options, "tool");
    query.status = options_get_string(options, "status");
    query.wallet_id = options_get_string(options, "walletId");
    query.open_only = options_get_boolean(options, "open", false);
    query.cursor = options_get_string(options, "cursor");
    query.max_count = options_get_unsigned(options, "limit", 1, DEFAULT_PAGE_SIZE);
    luaL_argcheck(L, query.max_count <= MAX_PAGE_SIZE, 1, "limit must be at most 200");
    return push_result(L, journal_query_list(call, &query));
}

/* get_totals{caller?, sinceMs?, untilMs?} -> {firstDay, lastDay, totals} */
MAY_RAISE static int l_get_totals(lua_State *L)
{
    struct call *call = binding_check_io(L);
    struct journal_query query = check_range(
        L, options_check(L, 1, (const char *const[]){"caller", "sinceMs", "untilMs", nullptr}));
    return push_result(L, journal_query_totals(call, &query));
}

/* Returns the entry whose id is argument 1, or nullptr if the caller has no such entry. */
MAY_RAISE static cJSON *load_visible_entry(lua_State *L)
{
    struct call *call = binding_check_io(L);
    cJSON *entry;
    if (!journal_entry_load(&entry, call, binding_check_span(L, 1).data))
        binding_raise(L);
    bool is_visible = call->caller->role == ROLE_OPERATOR ||
                      json_member_equals(entry, "caller", call->caller->name);
    return is_visible ? entry : nullptr;
}

MAY_RAISE static int l_get(lua_State *L) /* get(id) -> entry? */
{
    const cJSON *entry = load_visible_entry(L);
    return entry ? push_result(L, entry) : 0;
}

/* Reconciliation is not a write of the running tool, so its failure is never `outcome_unknown`. */
MAY_RAISE static int l_update(lua_State *L) /* update(id, fields) -> entry? */
{
    struct call *call = binding_check_io(L);
    const cJSON *changes = journal_fields_check(L, 2);
    cJSON *entry = load_visible_entry(L);
    struct call child = call_create_child(call, call_get_remaining_ms(call));
    if (entry && !journal_entry_update(&entry, &child, json_get_string(entry, "id"), changes))
        return binding_fail(L, ERROR_UNREACHABLE, "The journal was not updated: %s",
                            child.error.message);
    return entry ? push_result(L, entry) : 0;
}

MAY_RAISE int module_journal(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"list", l_list}, {"get_totals", l_get_totals}, {"get", l_get}, {"update", l_update}, {}};
    return binding_new_module(L, functions);
}

#include "auth/freeze.h"
#include "auth/token_store.h"
#include "base/os/clock.h"
#include "event/outbox.h"
#include "json/write.h"

#define NAMESPACE "freeze"
#define KEY "callers"

cJSON *freeze_load(struct call *call)
{
    struct store_entry entry;
    struct json_error error;
    if (!store_get(&entry, call, NAMESPACE, KEY))
        return nullptr;
    if (!entry.value.data)
        return json_new_object(call->arena);
    cJSON *freezes = json_parse(call->arena, entry.value, JSON_MAX_DEPTH, &error);
    if (cJSON_IsObject(freezes))
        return freezes;
    call_fail(call, ERROR_UNREACHABLE, "The stored list of frozen callers is corrupt");
    return nullptr;
}

const cJSON *freeze_find(const cJSON *freezes, const struct caller *caller)
{
    const char *const names[] = {FREEZE_ALL, caller_get_token_name(caller), caller->name};
    const cJSON *freeze = nullptr;
    for (size_t i = 0; !freeze && i < COUNT(names); i++)
        freeze = json_get(freezes, names[i]);
    return freeze;
}

static bool append_event(struct call *call, const char *name, bool is_frozen)
{
    cJSON *data = json_new_object(call->arena);
    json_add_string(call->arena, data, "caller", name);
    const char *text =
        arena_format(call->arena, "The freeze of writes by %s has %s",
                     strcmp(name, FREEZE_ALL) == 0 ? "every caller below operator" : name,
                     is_frozen ? "started" : "ended");
    return outbox_append(call, &(struct event){is_frozen ? "freeze.started" : "freeze.ended", text,
                                               data, (const char *const[]){"caller", nullptr}});
}

bool freeze_set(bool *has_changed, struct call *call, const char *name, bool is_frozen)
{
    cJSON *freezes = freeze_load(call), *previous = json_get(freezes, name);
    char time[CLOCK_STRING_SIZE];
    *has_changed = is_frozen != (previous != nullptr);
    if (!freezes || !*has_changed)
        return freezes != nullptr;
    if (is_frozen)
        json_add_string(call->arena, freezes, name, clock_format(time, call_get_unix_ms(call)));
    else
        json_remove(freezes, previous);
    struct store_entry entry = {KEY, json_print(call->arena, freezes), STORE_ANY_VERSION};
    return store_put(call, NAMESPACE, &entry, 0) == STORE_OK && append_event(call, name, is_frozen);
}

bool freeze_check_write(struct call *call)
{
    const struct caller *caller = call->caller;
    if (caller_has_expired(caller))
        return call_fail(call, ERROR_UNAUTHORIZED, "The grant of %s has expired", caller->name);
    if (!token_store_check_active(call))
        return false;
    if (caller->role == ROLE_OPERATOR)
        return true;
    const cJSON *freezes = freeze_load(call), *freeze = freeze_find(freezes, caller);
    if (!freeze)
        return freezes != nullptr;
    const char *name = freeze->string, *time = json_get_string(freezes, name);
    bool is_all = strcmp(name, FREEZE_ALL) == 0;
    return call_fail(call, ERROR_FORBIDDEN,
                     "Writes by %s are frozen since %s, until an operator runs `solua "
                     "unfreeze%s%s`",
                     is_all ? "every caller below operator" : name, time ? time : "an unknown time",
                     is_all ? "" : " ", is_all ? "" : name);
}

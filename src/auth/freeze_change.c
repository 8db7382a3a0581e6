#include "auth/freeze_change.h"
#include "auth/identity.h"

struct freeze_change {
    const char *name;
    bool is_frozen, has_changed;
    const cJSON *freezes; /* afterwards */
};

static bool apply_change(struct call *call, void *context)
{
    struct freeze_change *change = context;
    return freeze_set(&change->has_changed, call, change->name, change->is_frozen) &&
           (change->freezes = freeze_load(call));
}

/* Freezing a misspelt name, or an operator, would stop nothing. */
static bool check_can_freeze(struct call *call, const char *name)
{
    static const char *const tokenless_names[] = {"anonymous", "cli", "stdio"};
    struct token_list list;
    if (find_name_index(tokenless_names, COUNT(tokenless_names), name) >= 0)
        return true;
    if (!token_store_load(&list, call))
        return false;
    const cJSON *claims = nullptr;
    if (identity_is_name(name) && !(claims = identity_load_claims(call, name)))
        return false;
    const struct token *token =
        claims ? identity_find_grant(&list, &(struct call){.arena = call->arena}, claims)
               : token_list_find(&list, name);
    if (!token && claims)
        return true;
    if (!token)
        return call_fail(call, ERROR_INVALID, "No active token is named %s; see solua token list",
                         name);
    return token->caller.role != ROLE_OPERATOR ||
           call_fail(call, ERROR_INVALID,
                     "%s is an operator, which a freeze does not stop; run solua token revoke %s",
                     name, token->caller.name);
}

const cJSON *freeze_change_apply(struct call *call, const char *name, bool is_frozen)
{
    struct freeze_change change = {.name = name ? name : FREEZE_ALL, .is_frozen = is_frozen};
    if ((is_frozen && name && !check_can_freeze(call, name)) ||
        !store_transact(call, apply_change, &change))
        return nullptr;
    if (is_frozen || change.has_changed || !name)
        return change.freezes;
    call_fail(call, ERROR_INVALID, "%s has no freeze of its own", name);
    return nullptr;
}

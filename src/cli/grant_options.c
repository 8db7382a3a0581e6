#include "cli/grant_options.h"
#include "auth/grant.h"
#include "core/settings.h"

bool grant_options_assign(struct caller *caller, const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    cJSON *grant = json_new_object(arena);
    struct string_pair *options = nullptr;
    size_t count = 0;
    /* --signer is also the default signer, so it restricts only an agent. */
    for (size_t i = 0; i < invocation->option_count; i++)
        if (caller->role == ROLE_AGENT || strcmp(invocation->options[i].name, "signer") != 0)
            ARENA_PUSH(arena, options, count) = invocation->options[i];
    if (settings_is_api_key_public() && caller->role == ROLE_AGENT) {
        json_add_boolean(arena, grant, "anyWallet", true);
        json_add_boolean(arena, grant, "unlimited", true);
    }
    const char *error = grant_apply_options(grant, arena, caller->role, options, count);
    if (error)
        command_fail_usage(invocation, "%s", error);
    return !error && grant_assign_to_caller(caller, arena, grant);
}

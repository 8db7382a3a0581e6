#include "core/caller.h"
#include "base/os/clock.h"

const char *const effect_names[EFFECT_COUNT] = {"read", "write", "admin"};
const char *const role_names[ROLE_COUNT] = {"reader", "agent", "operator"};

int find_name_index(const char *const *names, int count, const char *name)
{
    for (int i = 0; name && i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

bool caller_has_expired(const struct caller *caller)
{
    return caller->expires_at_ms && clock_get_unix_ms() >= caller->expires_at_ms;
}

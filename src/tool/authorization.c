#include "tool/authorization.h"
#include "base/string.h"
#include "core/settings.h"
#include <fnmatch.h>
#include <stdlib.h>

enum denial_reason {
    NOT_DENIED,
    DENIED_BY_ROLE,
    DENIED_BY_READ_ONLY,
    DENIED_BY_PATTERN,
    DENIED_BY_GRANT
};

/* Only `*` is a wildcard. No tool name contains fnmatch's other metacharacters, so a pattern with
 * one of them matches nothing. */
static bool matches_any_pattern(const char *patterns, const struct tool *tool, bool literal_only)
{
    bool is_match = false;
    for (struct span part, remainder = span_from_string(patterns);
         !is_match && string_split(&part, &remainder, ',');) {
        part = string_trim(part);
        char *pattern = memcpy(alloc_or_abort(part.len + 1), part.data, part.len);
        is_match =
            !strpbrk(pattern, literal_only ? "*?[\\" : "?[\\") &&
            (fnmatch(pattern, tool->name, 0) == 0 || fnmatch(pattern, tool->mcp_name, 0) == 0);
        free(pattern);
    }
    return is_match;
}

static bool is_allowed_by_patterns(const struct tool_filter *filter, const struct tool *tool)
{
    if (!filter->only && !filter->exclude)
        return true;
    if (matches_any_pattern(filter->exclude, tool, false))
        return false;
    if (tool->generic)
        return matches_any_pattern(filter->only, tool, true);
    return !filter->only || tool->kind != KIND_TOOL ||
           matches_any_pattern(filter->only, tool, false);
}

/* Returns what the grant of `caller` lacks for `tool`, as a phrase, or nullptr. */
static const char *find_unmet_requirement(const struct caller *caller, const struct tool *tool)
{
    const bool *required = tool->requirements;
    if (caller->role == ROLE_OPERATOR)
        return nullptr;
    if (required[REQUIRES_ALL_WALLETS] && caller_is_scoped(caller))
        return "--any-wallet in place of --wallet or --agent";
    if (required[REQUIRES_UNBOUND] && caller->agent)
        return "--wallet or --any-wallet in place of --agent (a caller that is bound to an agent "
               "spends only through agent.execute)";
    if (required[REQUIRES_NO_LIMIT] && json_find_member(caller->grant, "limits").data)
        return "--unlimited in place of --limit";
    bool lacks_limit = required[REQUIRES_LIMIT] && !caller->has_limit;
    if (!required[REQUIRES_SCOPE] || caller->has_scope || caller->agent)
        return lacks_limit ? "a limit (--limit or --unlimited)" : nullptr;
    if (required[REQUIRES_ALL_WALLETS])
        return lacks_limit ? "--any-wallet and a limit (--limit or --unlimited)" : "--any-wallet";
    if (required[REQUIRES_UNBOUND])
        return lacks_limit
                   ? "a scope (--wallet or --any-wallet) and a limit (--limit or --unlimited)"
                   : "a scope (--wallet or --any-wallet)";
    return lacks_limit
               ? "a scope (--wallet, --agent or --any-wallet) and a limit (--limit or --unlimited)"
               : "a scope (--wallet, --agent or --any-wallet)";
}

static enum denial_reason find_denial_reason(const struct caller *caller, const struct tool *tool,
                                             bool is_nested)
{
    const struct tool_filter server_filter = {settings.only, settings.exclude, settings.read_only,
                                              caller->filter};
    if ((int)tool->permissions.effect > (int)caller->role)
        return DENIED_BY_ROLE;
    for (const struct tool_filter *filter = &server_filter; filter; filter = filter->parent) {
        if (filter->read_only && tool->permissions.effect != EFFECT_READ)
            return DENIED_BY_READ_ONLY;
        if (!is_nested && !is_allowed_by_patterns(filter, tool))
            return DENIED_BY_PATTERN;
    }
    return find_unmet_requirement(caller, tool) ? DENIED_BY_GRANT : NOT_DENIED;
}

bool authorization_can_list(const struct caller *caller, const struct tool *tool)
{
    return find_denial_reason(caller, tool, false) == NOT_DENIED;
}

bool authorization_check_role(struct call *call, enum role required_role, const char *operation)
{
    const char *role = role_names[required_role];
    return call->caller->role >= required_role ||
           call_fail(call, ERROR_FORBIDDEN,
                     "%s needs the %s role, and this caller is %s %s; an operator grants it with "
                     "`solua token add NAME --role %s`, or --role %s for stdio",
                     operation, role, call->caller->role == ROLE_READER ? "a" : "an",
                     role_names[call->caller->role], role, role);
}

bool authorization_check_call(struct call *call, const struct tool *tool)
{
    switch (find_denial_reason(call->caller, tool, call->depth > 0)) {
    case DENIED_BY_ROLE:
        return authorization_check_role(call, (enum role)tool->permissions.effect, tool->name);
    case DENIED_BY_READ_ONLY:
        return call_fail(call, ERROR_FORBIDDEN,
                         "%s is not a read tool, and this caller is read-only (--read-only)",
                         tool->name);
    case DENIED_BY_PATTERN:
        return call_fail(call, ERROR_FORBIDDEN,
                         "%s is not offered to this caller; an operator chooses the tools with "
                         "--only and --exclude",
                         tool->name);
    case DENIED_BY_GRANT:
        return call_fail(call, ERROR_FORBIDDEN, "%s requires %s; an operator sets that %s",
                         tool->name, find_unmet_requirement(call->caller, tool),
                         call->caller->token_key
                             ? arena_format(call->arena, "with `solua token update %s`",
                                            caller_get_token_name(call->caller))
                             : "on the command line that starts solua");
    default:
        return true;
    }
}

bool authorization_can_use_provider(const struct caller *caller, const struct snapshot *snapshot,
                                    const struct tool *provider)
{
    JSON_FOR_EACH (name, json_get(provider->definition, "tools")) {
        const struct tool *tool = snapshot_find(snapshot, name->valuestring);
        if (!tool || !authorization_can_list(caller, tool))
            return false;
    }
    const char *role = json_get_string(provider->definition, "role");
    return (int)caller->role >= find_name_index(role_names, ROLE_COUNT, role) &&
           authorization_can_list(caller, provider);
}

bool authorization_check_declared(struct call *call, const struct tool *provider, const char *name)
{
    JSON_FOR_EACH (declared, json_get(provider->definition, "tools"))
        if (json_string_equals(declared, name))
            return true;
    return call_fail(call, ERROR_TOOL_ERROR, "%s called %s, which is not in its `tools` field",
                     provider->name,
                     string_format_excerpt(call->arena, span_from_string(name), 200));
}

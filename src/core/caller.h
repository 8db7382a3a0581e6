/* Authorization data: the identity of a caller, and the permissions of the code that it runs. */
#pragma once
#include "base/span.h"

enum effect { EFFECT_READ, EFFECT_WRITE, EFFECT_ADMIN, EFFECT_COUNT };
/* Ordered like `enum effect`: a role may call the tools whose effect is at most its own value. */
enum role { ROLE_READER, ROLE_AGENT, ROLE_OPERATOR, ROLE_COUNT };

extern const char *const effect_names[EFFECT_COUNT];
extern const char *const role_names[ROLE_COUNT];
/* Returns the index of `name` among the `count` `names`, or -1 if it is absent or nullptr. */
int find_name_index(const char *const *names, int count, const char *name);

/* Restricts the exposed tools. Patterns are comma-separated, as "wallet.*,tx.get". */
struct tool_filter {
    const char *only, *exclude;
    bool read_only;
    const struct tool_filter *parent; /* a filter that must also allow the tool, or nullptr */
};

struct caller {
    const char *name;
    enum role role;
    const char *agent; /* the platform agent that it is bound to, or nullptr */
    const struct tool_filter *filter;
    bool is_background;    /* solua itself, doing work that can wait for the gateway's rate limit */
    const char *token_key; /* the store key of its token, or nullptr if it has none */
    /* For an identity (auth/identity.h), the name of its grant and its claims as a JSON object. */
    const char *token_name;
    struct span claims;

    struct span grant; /* a JSON object, as auth/grant.h describes; may be absent */
    /* These fields, and `agent`, derive from `grant`. */
    bool has_scope, has_limit; /* below operator, spending needs both; --unlimited is a limit */
    bool is_scoped;            /* it is confined to some wallets, or to one agent */
    const char *signer;        /* the only wallet for which it may propose, or nullptr */
    int64_t expires_at_ms;     /* Unix time, or 0 for never */
};

bool caller_has_expired(const struct caller *caller);

/* Returns the name by which `solua token` knows the grant of `caller`. */
static inline const char *caller_get_token_name(const struct caller *caller)
{
    return caller->token_name ? caller->token_name : caller->name;
}

static inline bool caller_is_scoped(const struct caller *caller)
{
    return caller->is_scoped || caller->agent;
}

struct string_pair {
    const char *name, *value;
};

/* The permissions that a tool declared. Anything else is denied. */
struct tool_permissions {
    const char *tool;
    enum effect effect;
    bool is_low_priority; /* even for an operator, it cannot use the gateway's rate reserve */
    const char **hosts;   /* origins, as "https://example.com:443" */
    struct string_pair *secrets;
    struct credential *credentials; /* from its `auth` */
    size_t host_count, secret_count, credential_count;
    const struct cJSON *settings; /* an object */
};

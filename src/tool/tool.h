/* One loaded version of a tool, a prompt or a resource. Immutable and reference-counted. */
#pragma once
#include "base/encoding.h"
#include "gateway/gateway.h"
#include "sandbox/script.h"
#include "schema/schema.h"

struct forward;
struct http_route;
struct library_set;

/* What a caller below operator must have to use a tool. The first four are its `requires`. */
enum tool_requirement {
    REQUIRES_SCOPE,
    REQUIRES_LIMIT,
    REQUIRES_UNBOUND,
    REQUIRES_NO_LIMIT,
    REQUIRES_ALL_WALLETS,
    REQUIREMENT_COUNT
};

/* Prompts and resources are the "providers". Their names start with their directory's. */
enum tool_kind { KIND_TOOL, KIND_PROMPT, KIND_RESOURCE, KIND_COUNT };

struct tool {
    atomic_uint ref_count;
    struct arena arena;

    enum tool_kind kind;
    const cJSON *definition; /* of a provider; see ProviderDefinition in loader/provider.lua */

    const char *name;     /* wallet.balance */
    const char *mcp_name; /* wallet_balance, for clients that reject dots */
    const char *description, *path;
    char digest[DIGEST_STRING_SIZE]; /* the SHA-256 of its file */
    int64_t loaded_at;               /* on clock_get_unix_ms */

    struct tool_permissions permissions;
    int64_t timeout_ms; /* 0: the server's */
    bool generic;       /* it can do what other tools do, so any filter hides it unless named */
    bool is_critical;   /* an operator may call it while the journal cannot be written */
    bool requirements[REQUIREMENT_COUNT];
    const cJSON *scope;                         /* its `scope` field, or nullptr */
    bool needs_approval, has_approval_function; /* its `approval` is true, or a function */
    struct schema *input, *output;
    struct span input_json, output_json;         /* as clients see them; the second may be absent */
    struct span portable_input, portable_output; /* the same, as MCP lists them for model APIs */

    struct gateway_route *route;   /* if set, the script need not run */
    struct http_route *http_route; /* likewise */
    struct forward *forward;       /* set for a registered tool, which has no script */
    struct script script;
    struct library_set *library_set;
};

/* Why a tool's definition is invalid. */
struct tool_error {
    const char *field;   /* the top-level field of its table that is invalid, or nullptr */
    const char *message; /* nullptr if there is no error */
};

struct tool_list {
    struct tool **tools;
    size_t count;
};

/* Returns a tool with a reference count of 1. `name` is copied. */
struct tool *tool_new(const char *name);
struct tool *tool_retain(struct tool *tool);
/* Accepts nullptr. */
void tool_release(struct tool *tool);

char *tool_format_mcp_name(struct arena *arena, const char *name);

/* The server's settings. They come from the environment, where flags and --env-file put them, and
 * do not change once settings_load has returned. */
#pragma once
#include "base/arena.h"

#define PUBLIC_API_KEY "dev-api-key"

/* A string setting that is unset and has no default is nullptr. */
constexpr uint64_t SETTING_UNSET = UINT64_MAX;

struct settings {
    uint64_t port;
    const char *bind, *public_url, *origins, *allow_anonymous;
    const char *oidc_issuer, *oidc_audience, *oidc_scopes;
    const char *otlp_endpoint, *otlp_headers, *otlp_traces_headers;
    const char *api_base_url, *api_key, *tenant_id;
    const char *rpc_urls, *signer, *proxy;
    const char *tools, *state, *store;
    const char **tool_directories; /* the non-empty entries of `tools`, with no trailing slash */
    size_t tool_directory_count;
    const char *only, *exclude;
    uint64_t read_only, compact;
    uint64_t timeout_s; /* 0: each front end has its own default */
    uint64_t workers, max_result_bytes, max_request_bytes, max_depth, max_reply_bytes;
    uint64_t lua_bytes, lua_ms, memory_bytes, max_proposals;
    uint64_t approval_ttl_s;
    const char *webhook_url, *webhook_secret;
    uint64_t journal_days, duplicate_window_s, reconcile_timeout_s;
    uint64_t gateway_rate; /* SETTING_UNSET: the limit that the gateway reports */
    const char *log_level;
};

extern struct settings settings;

enum setting_type { SETTING_STRING, SETTING_URL, SETTING_ENUM, SETTING_NUMBER, SETTING_BOOLEAN };

struct setting {
    const char *variable;
    const char *flag; /* nullptr for a secret, which a flag would show to other users */
    const char *default_value, *help;
    enum setting_type type;
    void *destination;
    const char *choices; /* comma-separated */
    uint64_t min, max;
    bool is_secret; /* no tool may declare it, and no message quotes it */
};

/* Ends with a nullptr variable. */
extern const struct setting setting_list[];

/* Fills `settings` from the environment. Returns nullptr, or an error message. */
[[nodiscard]] const char *settings_load(struct arena *arena);
/* Adds the variables of the dotenv file `path` to the environment, without overwriting any. Returns
 * nullptr, or an error message. */
[[nodiscard]] const char *settings_read_env_file(struct arena *arena, const char *path);

bool settings_is_api_key_public();

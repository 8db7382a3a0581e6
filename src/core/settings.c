#include "core/settings.h"
#include "base/budget.h"
#include "base/os/file.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "core/env_file.h"
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define STRING(member) .type = SETTING_STRING, .destination = &settings.member
#define URL(member) .type = SETTING_URL, .destination = &settings.member
#define BOOLEAN(member) .type = SETTING_BOOLEAN, .destination = &settings.member
#define ENUM(member, list) .type = SETTING_ENUM, .destination = &settings.member, .choices = (list)
#define NUMBER(member, min_value, max_value)                                                       \
    .type = SETTING_NUMBER, .destination = &settings.member, .min = (min_value), .max = (max_value)
constexpr uint64_t MIB = 1 << 20;

struct settings settings = {.gateway_rate = SETTING_UNSET};

const struct setting setting_list[] = {
    {"PORT", "port", "3008", "The port to listen on; 0 picks a free one", NUMBER(port, 0, 65535)},
    {"SOLUA_BIND", "bind", "127.0.0.1", "The IPv4 address to listen on", STRING(bind)},
    {"API_BASE_URL", "api-base-url", "http://localhost:3000", "The platform's gateway",
     URL(api_base_url)},
    {"API_KEY", nullptr, PUBLIC_API_KEY, "The gateway's key", STRING(api_key), .is_secret = true},
    {"TENANT_ID", "tenant-id", nullptr, "Sent to the gateway as x-tenant-id", STRING(tenant_id)},
    {"SOLANA_RPC_URL", "solana-rpc-url", "devnet", "RPC URLs or cluster names, comma-separated",
     STRING(rpc_urls), .is_secret = true},
    {"SOLUA_SIGNER", "signer", nullptr, "The public key to use where `signer` is omitted",
     STRING(signer)},
    {"SOLUA_PROXY", "proxy", nullptr, "An HTTP proxy for all upstream requests", URL(proxy),
     .is_secret = true},
    {"SOLUA_TOOLS", "tools", nullptr,
     "Tool directories to add to the bundled one, separated by :", STRING(tools)},
    {"SOLUA_ONLY", "only", nullptr, "Expose only these tools, such as wallet.*,tx.get",
     STRING(only)},
    {"SOLUA_EXCLUDE", "exclude", nullptr, "Never expose these tools", STRING(exclude)},
    {"SOLUA_READ_ONLY", "read-only", nullptr, "Expose only tools that read", BOOLEAN(read_only)},
    {"SOLUA_COMPACT", "compact", nullptr, "Over MCP, list four tools that reach all the others",
     BOOLEAN(compact)},
    {"SOLUA_PUBLIC_URL", "public-url", nullptr, "The URL at which users reach this server",
     URL(public_url)},
    {"SOLUA_ORIGINS", "origins", nullptr, "Other web origins that may call, comma-separated",
     STRING(origins)},
    {"SOLUA_ALLOW_ANONYMOUS", "allow-anonymous", nullptr, "The role of callers with no credential",
     ENUM(allow_anonymous, "reader,agent,operator")},
    {"SOLUA_OIDC_ISSUER", "oidc-issuer", nullptr, "Accept the access tokens of this OAuth issuer",
     STRING(oidc_issuer)},
    {"SOLUA_OIDC_AUDIENCE", "oidc-audience", nullptr,
     "The aud of an access token (default: the public URL of /mcp)", STRING(oidc_audience)},
    {"SOLUA_OIDC_SCOPES", "oidc-scopes", nullptr,
     "The scopes that clients should request, separated by spaces", STRING(oidc_scopes)},
    {"SOLUA_STATE", "state", nullptr, "The state directory (default $XDG_STATE_HOME/solua)",
     STRING(state)},
    {"SOLUA_STORE", "store", nullptr, "A redis:// URL, to store state in Redis instead of SQLite",
     STRING(store), .is_secret = true},
    {"SOLUA_TIMEOUT", "timeout", nullptr, "Seconds that a call may take (default 90; over MCP 55)",
     NUMBER(timeout_s, 1, 86400)},
    {"SOLUA_WORKERS", "workers", "256", "Calls served at once", NUMBER(workers, 4, 16384)},
    /* Dense base58 or base64 is 0.7 tokens a byte, and Claude Code rejects over 25,000 tokens. */
    {"SOLUA_MAX_RESULT_BYTES", "max-result-bytes", "34816", "An MCP result's size; 0 is no cap",
     NUMBER(max_result_bytes, 0, 1024 * MIB)},
    {"SOLUA_MAX_REQUEST_BYTES", "max-request-bytes", "4194304", "A request's size",
     NUMBER(max_request_bytes, 256, 1024 * MIB)},
    {"SOLUA_MAX_DEPTH", "max-depth", "64", "How deeply a request may nest",
     NUMBER(max_depth, 4, 200)},
    {"SOLUA_MAX_REPLY_BYTES", "max-reply-bytes", "67108864", "An upstream response's size",
     NUMBER(max_reply_bytes, 256, 1024 * MIB)},
    {"SOLUA_LUA_BYTES", "lua-bytes", "67108864", "Lua's memory for a call",
     NUMBER(lua_bytes, MIB, 1024 * MIB)},
    {"SOLUA_LUA_MS", "lua-ms", "2000", "Lua's processor time for a call",
     NUMBER(lua_ms, 50, 3600000)},
    {"SOLUA_MEMORY_BYTES", "memory-bytes", "1073741824", "Memory for all calls together",
     NUMBER(memory_bytes, 8 * MIB, MIB << 20)},
    {"SOLUA_MAX_PROPOSALS", "max-proposals", "256", "Pending proposals for one caller",
     NUMBER(max_proposals, 1, 10000)},
    {"SOLUA_GATEWAY_RATE", "gateway-rate", nullptr,
     "The gateway's requests a minute (default: what it reports); 0 is no limit",
     NUMBER(gateway_rate, 0, UINT32_MAX)},
    {"SOLUA_JOURNAL_DAYS", "journal-days", "400", "Days for which a journal entry is retained",
     NUMBER(journal_days, 1, 36500)},
    {"SOLUA_DUPLICATE_WINDOW", "duplicate-window", "120",
     "Seconds for which a repeated payment with no idempotencyKey is rejected",
     NUMBER(duplicate_window_s, 0, 86400)},
    {"SOLUA_APPROVAL_TTL", "approval-ttl", "86400", "Seconds for which a held call awaits approval",
     NUMBER(approval_ttl_s, 1, 2592000)},
    {"SOLUA_WEBHOOK_URL", nullptr, nullptr, "The URL that receives events", STRING(webhook_url),
     .is_secret = true},
    {"SOLUA_WEBHOOK_SECRET", nullptr, nullptr, "The whsec_ key that signs events",
     STRING(webhook_secret), .is_secret = true},
    {"SOLUA_RECONCILE_TIMEOUT", "reconcile-timeout", "600",
     "Seconds for which a payment with an unknown outcome may still appear",
     NUMBER(reconcile_timeout_s, 1, 86400)},
    {"OTEL_EXPORTER_OTLP_ENDPOINT", nullptr, nullptr, "Export traces to this OTLP/HTTP collector",
     STRING(otlp_endpoint), .is_secret = true},
    {"OTEL_EXPORTER_OTLP_HEADERS", nullptr, nullptr, "The collector's headers, as NAME=VALUE,...",
     STRING(otlp_headers), .is_secret = true},
    {"OTEL_EXPORTER_OTLP_TRACES_HEADERS", nullptr, nullptr, "Replaces those headers for traces",
     STRING(otlp_traces_headers), .is_secret = true},
    {"SOLUA_LOG_LEVEL", "log-level", "info", "The minimum level to log",
     ENUM(log_level, "debug,info,warn,error")},
    {},
};

static bool is_base_url(struct span url)
{
    size_t scheme = span_starts_with(url, "http://")    ? 7
                    : span_starts_with(url, "https://") ? 8
                                                        : url.len;
    return url.len > scheme && url.data[scheme] != '/' && !strpbrk(url.data, " ?#");
}

/* Stores `value` and returns nullptr, or returns a description of the valid values. */
static const char *assign_setting(struct arena *arena, const struct setting *setting,
                                  struct span value)
{
    uint64_t *number = setting->destination;
    for (size_t i = 0; i < value.len; i++)
        if (iscntrl((unsigned char)value.data[i]))
            return "one line of text";
    switch (setting->type) {
    case SETTING_NUMBER:
        if (string_to_unsigned(number, value) && *number >= setting->min && *number <= setting->max)
            return nullptr;
        return arena_format(arena, "an integer from %ju to %ju", (uintmax_t)setting->min,
                            (uintmax_t)setting->max);
    case SETTING_BOOLEAN:
        *number = span_equals_string(value, "1") || strcasecmp(value.data, "true") == 0;
        return *number || span_equals_string(value, "0") || strcasecmp(value.data, "false") == 0
                   ? nullptr
                   : "true or false";
    case SETTING_ENUM:
        if (!string_list_contains(setting->choices, value.data))
            return arena_format(arena, "one of %s", setting->choices);
        break;
    case SETTING_URL:
        if (!is_base_url(value))
            return "an http:// or https:// URL with no query";
        while (span_ends_with(value, "/"))
            value.len--;
        break;
    case SETTING_STRING:
        break;
    }
    *(const char **)setting->destination = arena_copy(arena, value);
    return nullptr;
}

static const char *get_default_state_directory(struct arena *arena)
{
    const char *base = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (base && *base == '/')
        return arena_format(arena, "%s/solua", base);
    return home && *home ? arena_format(arena, "%s/.local/state/solua", home) : nullptr;
}

static void parse_tool_directories(struct arena *arena)
{
    settings.tool_directories = nullptr;
    settings.tool_directory_count = 0;
    for (struct span path, remainder = span_from_string(settings.tools);
         string_split(&path, &remainder, ':');) {
        while (path.len > 1 && span_ends_with(path, "/"))
            path.len--;
        if (path.len)
            ARENA_PUSH(arena, settings.tool_directories, settings.tool_directory_count) =
                arena_copy(arena, path);
    }
}

const char *settings_load(struct arena *arena)
{
    for (const struct setting *setting = setting_list; setting->variable; setting++) {
        struct span value = string_trim(span_from_string(getenv(setting->variable)));
        value = value.len ? span_from_string(arena_copy(arena, value))
                          : span_from_string(setting->default_value);
        const char *expected = value.len ? assign_setting(arena, setting, value) : nullptr;
        if (expected && (setting->is_secret || setting->type == SETTING_URL))
            return arena_format(arena, "%s must be %s", setting->variable, expected);
        if (expected)
            return arena_format(arena, "%s must be %s, not \"%s\"", setting->variable, expected,
                                string_format_excerpt(arena, value, 60));
    }
    if (!settings.state)
        settings.state = get_default_state_directory(arena);
    parse_tool_directories(arena);
    budget_set_limit(settings.memory_bytes);
    return nullptr;
}

static const struct setting *find_setting(const char *name)
{
    for (const struct setting *setting = setting_list; setting->variable; setting++)
        if (strcmp(setting->variable, name) == 0)
            return setting;
    return nullptr;
}

/* Returns `name` in upper case, with only its letters and digits. */
static const char *normalize_name(struct arena *arena, const char *name)
{
    char *copy = arena_copy(arena, span_from_string(name)), *out = copy;
    for (; *name; name++)
        if (isalnum((unsigned char)*name))
            *out++ = (char)toupper((unsigned char)*name);
    *out = '\0';
    return copy;
}

/* An env file also contains other programs' variables, so `name` must be very close to `setting`.
 */
static bool is_misspelling(struct arena *arena, const char *name, const struct setting *setting)
{
    const char *setting_name = normalize_name(arena, setting->variable);
    bool has_prefix = span_starts_with(span_from_string(setting_name), "SOLUA");
    /* With API_KEY set, API_KEYS and SOLUA_API_KEY are other variables. */
    if (!has_prefix && getenv(setting->variable) && strlen(name) != strlen(setting_name))
        return false;
    if (!has_prefix && span_starts_with(span_from_string(name), "SOLUA"))
        name += strlen("SOLUA");
    struct suggestion suggestion = {.query = name};
    suggestion_add_candidate(&suggestion, setting_name);
    /* SOLANA is two edits from SOLUA. */
    bool is_distinctive = has_prefix && strlen(setting_name) >= 12 &&
                          !span_starts_with(span_from_string(name), "SOLANA");
    size_t max_distance = is_distinctive ? 2 : 1;
    return suggestion.best_match && suggestion.distance <= max_distance &&
           (strlen(setting_name) > 6 || *name == *setting_name);
}

/* Returns the setting that `name` is a misspelling of, or nullptr. */
static const char *find_intended_setting(struct arena *arena, const char *name)
{
    const char *normalized = normalize_name(arena, name);
    /* Variables such as APP_KEY and APP_BASE_URL are one letter from a setting. */
    if (span_starts_with(span_from_string(name), "APP_"))
        return nullptr;
    for (const struct setting *setting = setting_list; setting->variable; setting++)
        if (is_misspelling(arena, normalized, setting))
            return setting->variable;
    return nullptr;
}

/* dotenv skips a line that is not an assignment. Reject such a `line` if it names a setting. */
static const char *check_skipped_line(struct arena *arena, const char *line)
{
    char *remainder = arena_copy(arena, span_from_string(line));
    for (char *token; (token = strsep(&remainder, " \t=:;,$\"'"));)
        if (find_setting(token) || (strchr(token, '_') && find_intended_setting(arena, token)))
            return "expected NAME=value";
    return nullptr;
}

static const char *check_env_entry(struct arena *arena, const struct env_entry *entry)
{
    if (!entry->name)
        return check_skipped_line(arena, entry->value);
    const struct setting *setting = find_setting(entry->name);
    /* A shell would not end the value at the #, and a silently truncated key may be easy to guess.
     */
    if (setting && setting->is_secret && entry->ends_at_hash)
        return arena_format(arena,
                            "the value of %s is ambiguous: quote it if # is part of it, or put a "
                            "space before the comment",
                            entry->name);
    const char *intended = setting ? nullptr : find_intended_setting(arena, entry->name);
    return intended ? arena_format(arena, "there is no setting %s; did you mean %s?", entry->name,
                                   intended)
                    : nullptr;
}

const char *settings_read_env_file(struct arena *arena, const char *path)
{
    struct span text;
    if (!file_read(&text, arena, path, MIB))
        return arena_format(arena, "Cannot read --env-file %s: %s", path, strerror(errno));
    if (memchr(text.data, '\0', text.len))
        return arena_format(arena, "%s is not UTF-8 text; save it as UTF-8", path);
    struct env_entry *entries;
    size_t count = env_file_parse(&entries, arena, text);
    /* Iterate in reverse, so that the last line for a name takes precedence. */
    for (size_t i = count; i-- > 0;)
        if (entries[i].name)
            setenv(entries[i].name, entries[i].value, false);
    for (size_t i = 0; i < count; i++) {
        const char *error_message = check_env_entry(arena, &entries[i]);
        if (error_message)
            return arena_format(arena, "%s:%d: %s", path, entries[i].line_number, error_message);
    }
    return nullptr;
}

bool settings_is_api_key_public()
{
    return strcmp(settings.api_key, PUBLIC_API_KEY) == 0;
}

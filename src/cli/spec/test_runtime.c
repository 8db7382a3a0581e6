#include "cli/spec/test_runtime.h"
#include "auth/grant.h"
#include "base/embedded.h"
#include "base/os/clock.h"
#include "base/suggestion.h"
#include "bindings/support/registry.h"
#include "cli/spec/mock_transport.h"
#include "core/settings.h"
#include "journal/recorder.h"
#include "mcp/providers.h"
#include "net/oauth2.h"
#include "sandbox/dispatcher.h"
#include "sandbox/errors.h"
#include "sandbox/modules.h"
#include "sandbox/options.h"
#include "solana/rpc/client.h"
#include "store/store.h"
#include "tool/invoke.h"
#include "tool/loader/load.h"
#include "tool/loader/loader.h"
#include "json/write.h"
#include <lualib.h>
#include <math.h>
#include <stdlib.h>

#define TRACE_ID "trace-spec"

/* Bindings find their call through a sandbox, so the state has one, with no limits. */
static struct {
    struct sandbox sandbox;
    struct script script;
    struct call call; /* for the modules that a spec uses itself */
    struct library_set *library_set;
    struct snapshot *snapshot;  /* with the tools that the case has defined */
    const char *initial_signer; /* from --signer, or nullptr */
} runtime;

/* The options of the running t.call that the test environment reads. */
static struct call_options {
    const cJSON *secrets;
    bool has_fixed_time;
    int64_t now_ms; /* with `has_fixed_time`, only sleeping advances it */
} active_options;

static void skip_sleep(int64_t duration_ms)
{
    active_options.now_ms += duration_ms;
    clock_advance_ms(duration_ms);
}

static int64_t get_unix_ms()
{
    return active_options.has_fixed_time ? active_options.now_ms : clock_get_unix_ms();
}

static const struct tool_permissions *override_secrets(struct call *call,
                                                       const struct tool_permissions *declared)
{
    struct tool_permissions *permissions = ARENA_NEW(call->arena, struct tool_permissions, 1);
    *permissions = *declared;
    permissions->secrets = ARENA_NEW(call->arena, struct string_pair, declared->secret_count);
    for (size_t i = 0; i < declared->secret_count; i++) {
        struct string_pair secret = declared->secrets[i];
        const char *value = json_get_string(active_options.secrets, secret.name);
        permissions->secrets[i] = (struct string_pair){secret.name, value ? value : secret.value};
    }
    return permissions;
}

static const struct environment test_environment = {
    .transport = mock_transport_perform,
    .get_unix_ms = get_unix_ms,
    .sleep_ms = skip_sleep,
    .resolve_secrets = override_secrets,
};

/* Without the `grant` option, an agent is unrestricted, apart from the `agent` option. */
MAY_RAISE static void read_grant(lua_State *L, struct caller *caller, struct options options)
{
    struct arena *arena = runtime.call.arena;
    const cJSON *option = options_get_json(options, "grant");
    const char *agent = options_get_span(options, "agent").data;
    cJSON *grant = option ? json_copy(arena, option) : json_new_object(arena);
    const char **names = nullptr;
    size_t name_count = 0;
    for (const struct grant_option *known = grant_options; known->name; known++)
        ARENA_PUSH(arena, names, name_count) = known->member;
    ARENA_PUSH(arena, names, name_count) = nullptr;
    JSON_FOR_EACH (member, grant) {
        const char *error_message = suggestion_check_name(arena, "member", member->string, names);
        if (error_message)
            luaL_error(L, "grant: %s", error_message);
    }
    json_add_string(arena, grant, "agent", agent);
    if (!option && caller->role == ROLE_AGENT) {
        json_add_boolean(arena, grant, "unlimited", true);
        if (!agent)
            json_add_boolean(arena, grant, "anyWallet", true);
    }
    if (!grant_assign_to_caller(caller, arena, grant))
        luaL_error(L, "grant.expiresAt must be an RFC 3339 time");
}

MAY_RAISE static void read_options(lua_State *L, struct caller *caller, struct call_options *out)
{
    static const char *const names[] = {"role",      "caller", "agent", "secrets", "now",
                                        "read_only", "raw",    "grant", "claims",  nullptr};
    static const struct tool_filter read_only = {.read_only = true};
    struct options options = options_check(L, 3, names);
    const char *role_name = options_get_string(options, "role");
    int role = role_name ? find_name_index(role_names, ROLE_COUNT, role_name) : ROLE_OPERATOR;
    if (role < 0)
        luaL_error(L, "role must be reader, agent or operator");
    caller->role = (enum role)role;
    const char *caller_name = options_get_span(options, "caller").data;
    caller->name = caller_name ? caller_name : "spec";
    if (caller->role != ROLE_OPERATOR)
        read_grant(L, caller, options);
    else
        caller->agent = options_get_span(options, "agent").data;
    caller->filter = options_get_boolean(options, "read_only", false) ? &read_only : nullptr;
    const cJSON *claims = options_get_json(options, "claims");
    if (claims)
        caller->claims = json_print(runtime.call.arena, claims);
    out->secrets = options_get_json(options, "secrets");
    if (options_push(options, "now") != LUA_TNIL) {
        out->now_ms = llround(luaL_checknumber(L, -1) * 1000);
        out->has_fixed_time = true;
    }
}

/* Appends the load errors to an unknown-tool error: they are its likely cause, and are not logged.
 */
static void append_load_errors(struct call *call)
{
    struct snapshot *snapshot = registry_acquire_snapshot();
    struct buffer message = {.arena = call->arena};
    buffer_append_string(&message, call->error.message);
    if (!settings.tools && !snapshot->error_count)
        buffer_append_string(&message, "; set SOLUA_TOOLS to the directory that contains it");
    for (size_t i = 0; i < snapshot->file_count; i++)
        if (snapshot->files[i].error)
            buffer_append_format(&message, "\n%s", snapshot->files[i].error);
    call->error.message = buffer_to_span(&message).data;
    snapshot_release(snapshot);
}

/* call(name, json, options, is_method) -> result | nil, failure. `name` is a tool's, or with
 * `is_method` an MCP method for prompts and resources. */
MAY_RAISE static int l_call(lua_State *L)
{
    struct call_options call_options = {};
    struct caller caller = {};
    struct call call = {.arena = runtime.call.arena,
                        .caller = &caller,
                        .trace_id = TRACE_ID,
                        .environment = &test_environment,
                        .dispatcher = &(struct dispatcher){.snapshot = runtime.snapshot}};
    const char *name = binding_check_span(L, 1).data;
    bool is_method = lua_toboolean(L, 4);
    read_options(L, &caller, &call_options);
    struct json_error error;
    cJSON *args =
        json_parse(call.arena, binding_check_span(L, 2), (unsigned)settings.max_depth, &error);
    if (!args)
        return luaL_error(L, "the arguments are not JSON: %s", error.message);

    struct tool_result result;
    struct call_options parent_options = active_options; /* a mock function may itself use t.call */
    active_options = call_options;
    rpc_reset_nodes();
    bool ok = is_method ? mcp_run_provider(&result.json, &call, name, args, nullptr)
                        : tool_invoke(&result, &call, name, args, DEFAULT_TIMEOUT_S);
    recorder_mark_delivery(&call, true);
    active_options = parent_options;
    if (ok) {
        lua_getfield(L, 3, "raw");
        if (lua_toboolean(L, -1))
            binding_push_span(L, result.json);
        else
            value_push_json(L, result.json);
        return 1;
    }
    if (call.error.kind == ERROR_UNKNOWN_TOOL)
        append_load_errors(&call);
    runtime.call.error = call.error;
    lua_pushnil(L);
    errors_push(L);
    return 2;
}

MAY_RAISE static int l_define(lua_State *L) /* define(name, source) -> error message or nothing */
{
    struct arena *arena = runtime.call.arena;
    struct source source = {.name = binding_check_span(L, 1).data,
                            .text = binding_check_span(L, 2),
                            .directory_index = runtime.library_set->count - 1};
    source.path = source.relative =
        arena_format(arena, "%s.lua", luaL_gsub(L, source.name, ".", "/"));
    chunk_compile(&source.chunk, arena, source.path, source.text);
    struct manifest_loader loader = {};
    source_load(&source, &loader, runtime.library_set, true);
    manifest_loader_close(&loader);
    if (source.error) {
        const char *error_message =
            arena_format(arena, "%s:%d: %s", source.path, source.error_line, source.error);
        free(source.error);
        return binding_push_span(L, span_from_string(error_message));
    }
    struct snapshot *previous = runtime.snapshot;
    runtime.snapshot = snapshot_with(previous, source.tool);
    snapshot_release(previous);
    tool_release(source.tool);
    return 0;
}

/* A loaded state has a copy of the signer in solana.SIGNER, so a change evicts every state. */
static void set_signer(const char *address)
{
    if (settings.signer == address)
        return;
    settings.signer = address;
    for (size_t i = 0; i < runtime.snapshot->count; i++)
        script_evict_states(&runtime.snapshot->tools[i]->script);
}

MAY_RAISE static int l_set_signer(lua_State *L) /* set_signer(address) */
{
    static struct arena addresses;
    set_signer(arena_copy(&addresses, binding_check_span(L, 1)));
    return 0;
}

static void begin_case()
{
    static const struct caller caller = {.name = "spec", .role = ROLE_OPERATOR};
    static const struct tool_permissions permissions = {.tool = "spec.case",
                                                        .effect = EFFECT_WRITE};
    snapshot_release(runtime.snapshot);
    runtime.snapshot = registry_acquire_snapshot();
    runtime.call =
        (struct call){.arena = &runtime.sandbox.scratch,
                      .caller = &caller,
                      .permissions = &permissions,
                      .trace_id = TRACE_ID,
                      .deadline_ms = clock_get_monotonic_ms() + DEFAULT_TIMEOUT_S * 1000L,
                      .environment = &test_environment};
    runtime.sandbox.io_disabled_reason = nullptr;
    set_signer(runtime.initial_signer);
    oauth2_expire_tokens();
    store_reset_in_memory();
    rpc_reset_nodes();
}

static int l_begin_case(lua_State *)
{
    begin_case();
    return 0;
}

static int l_reset_rpc_nodes(lua_State *)
{
    rpc_reset_nodes();
    return 0;
}

MAY_RAISE static int l_find_module(lua_State *L) /* a searcher, as in package.searchers */
{
    const char *name = binding_check_span(L, 1).data;
    if (!modules_push_built_in(L, name) &&
        !library_find(&(const struct library *){runtime.script.library}, name))
        return 0;
    modules_push_require(L, nullptr);
    return 1;
}

MAY_RAISE static int l_load(lua_State *L) /* load("test") -> the function of spec/test.lua */
{
    const char *path = lua_pushfstring(L, "cli/spec/%s.lua", luaL_checkstring(L, 1));
    struct span text = embedded_find(path);
    const char *label = lua_pushfstring(L, "=solua.%s", lua_tostring(L, 1));
    return luaL_loadbufferx(L, text.data, text.len, label, "t") == LUA_OK ? 1 : lua_error(L);
}

MAY_RAISE void test_runtime_push_natives(lua_State *L)
{
    static const luaL_Reg functions[] = {{"call", l_call},
                                         {"define", l_define},
                                         {"set_mock_handler", mock_transport_set_handler},
                                         {"begin_case", l_begin_case},
                                         {"reset_rpc_nodes", l_reset_rpc_nodes},
                                         {"find_module", l_find_module},
                                         {"set_signer", l_set_signer},
                                         {"load", l_load},
                                         {}};
    binding_new_module(L, functions);
}

lua_State *test_runtime_open()
{
    lua_State *L = runtime.sandbox.L = luaL_newstate();
    if (!L)
        return nullptr;
    *(struct sandbox **)lua_getextraspace(L) = &runtime.sandbox;
    runtime.library_set = loader_acquire_library_set();
    runtime.script =
        (struct script){.chunk.name = "",
                        .builtins = bindings_get_modules(),
                        .library = &runtime.library_set->libraries[runtime.library_set->count - 1]};
    runtime.sandbox.script = &runtime.script;
    runtime.sandbox.call = &runtime.call;
    runtime.initial_signer = settings.signer;
    begin_case();
    luaL_openlibs(L);
    return L;
}

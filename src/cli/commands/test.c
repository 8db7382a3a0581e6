#include "base/embedded.h"
#include "base/os/file.h"
#include "cli/command.h"
#include "cli/spec/test_runtime.h"
#include "core/log.h"
#include "core/settings.h"
#include "tool/loader/loader.h"
#include <lauxlib.h>
#include <stdlib.h>

static void append_argument(lua_State *L, struct span argument)
{
    lua_pushlstring(L, argument.data, argument.len);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

static void set_busted_arguments(lua_State *L, const struct invocation *invocation)
{
    lua_newtable(L);
    append_argument(L, SPAN("--pattern=_spec%.lua$"));
    for (char **option = invocation->passthrough_arguments; *option; option++)
        append_argument(L, span_from_string(*option));
    append_argument(L, SPAN("--"));
    for (size_t i = 0; i < invocation->argument_count; i++)
        append_argument(L, span_from_string(invocation->arguments[i]));
    for (size_t i = 0; !invocation->argument_count && i < settings.tool_directory_count; i++)
        append_argument(L, span_from_string(settings.tool_directories[i]));
    lua_setglobal(L, "arg");
}

/* A spec sees no real key, and its output is not lost among the log's lines for each call. */
static void adjust_settings()
{
    settings.api_key = PUBLIC_API_KEY;
    if (!getenv("SOLUA_LOG_LEVEL"))
        log_disable();
}

static int run_test(const struct invocation *invocation)
{
    if (!invocation->argument_count && !settings.tool_directory_count)
        return command_fail_usage(invocation, "Name the specs to run, or set SOLUA_TOOLS");
    /* Busted would run a tool's own file as a spec, outside the sandbox. */
    for (size_t i = 0; i < invocation->argument_count; i++) {
        const char *path = invocation->arguments[i];
        if (!file_is_directory(path) && !span_ends_with(span_from_string(path), "_spec.lua"))
            return command_fail_usage(invocation, "%s is neither a directory nor a *_spec.lua file",
                                      path);
    }
    adjust_settings();
    const char *error_message =
        loader_start(invocation->arena, (struct loader_options){.mock_secrets = true});
    if (error_message)
        return command_fail("%s", error_message);
    lua_State *L = test_runtime_open();
    if (!L)
        return command_fail("There is no memory for a Lua state");

    /* If a spec fails, busted ends the process itself. */
    struct span runner = embedded_find("cli/spec/runner.lua");
    set_busted_arguments(L, invocation);
    luaL_loadbufferx(L, runner.data, runner.len, "=solua test", "t");
    test_runtime_push_natives(L);
    if (lua_pcall(L, 1, 1, 0) != LUA_OK || lua_isstring(L, -1))
        return command_fail("%s", luaL_tolstring(L, -1, nullptr));
    return EXIT_SUCCESS;
}

const struct command command_test = {
    .name = "test",
    .usage = "[PATH...] [OPTION...] [-- BUSTED_OPTION...]",
    .summary = "Run the *_spec.lua files of your tools",
    .details = "With no PATH, it runs those under SOLUA_TOOLS. Specs run under busted, and mock\n"
               "each response with the solua.test module: no request leaves the process. The log,\n"
               "with tracebacks and what tools print, is shown only with --log-level.",
    .ignored_variables = "SOLUA_SIGNER,SOLANA_RPC_URL,SOLUA_PUBLIC_URL,SOLUA_BIND,PORT,"
                         "SOLUA_MAX_PROPOSALS,SOLUA_READ_ONLY,SOLUA_ONLY,SOLUA_EXCLUDE",
    .run = run_test,
    .accepts_passthrough = true,
};

#include "mcp/stdio.h"
#include "approval/sweeper.h"
#include "cli/grant_options.h"
#include "cli/reconciler.h"
#include "cli/signals.h"
#include "core/log.h"
#include "event/webhook.h"
#include "http/review_server.h"
#include "tool/loader/loader.h"
#include <stdlib.h>

static int serve_stdio(const struct invocation *invocation)
{
    static struct caller caller = {.name = "stdio", .role = ROLE_AGENT};
    if (invocation->argument_count)
        return command_fail_usage(invocation, "stdio takes only options");
    if (!command_parse_role(&caller.role, invocation) || !grant_options_assign(&caller, invocation))
        return EXIT_USAGE;
    signals_block();
    log_start_writer();
    const char *error_message =
        loader_start(invocation->arena, (struct loader_options){.watch = true});
    if (error_message || (error_message = webhook_start(invocation->arena)))
        return command_fail("%s", error_message);
    approval_start_sweeper();
    if (!mcp_stdio_start(&caller, review_server_open_on_demand))
        return command_fail("Standard output is closed, or no thread could be started");
    reconciler_start();
    signals_wait_for_stop();
    mcp_stdio_stop();
    review_server_close();
    approval_stop_sweeper();
    webhook_stop();
    reconciler_stop();
    loader_stop_watching();
    return EXIT_SUCCESS;
}

const struct command command_stdio = {
    .name = "stdio",
    .usage = "[OPTION...]",
    .summary = "Serve MCP on standard input and output",
    .details = "It ends with its input, once the calls in flight have been answered.",
    .options =
        (const struct command_option[]){
            {"role", "ROLE", "Serve the client as reader, agent (the default) or operator"},
            GRANT_OPTIONS,
            {},
        },
    .repeatable_options = REPEATABLE_GRANT_OPTIONS,
    .run = serve_stdio,
};

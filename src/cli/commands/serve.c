#include "approval/sweeper.h"
#include "auth/grant.h"
#include "auth/issuer.h"
#include "auth/token_cache.h"
#include "cli/grant_options.h"
#include "cli/reconciler.h"
#include "cli/signals.h"
#include "core/log.h"
#include "core/settings.h"
#include "event/webhook.h"
#include "http/authentication.h"
#include "http/cors.h"
#include "http/review_server.h"
#include "http/server.h"
#include "proposal/poller.h"
#include "tool/loader/loader.h"
#include <stdlib.h>

static const char *start_server(struct arena *arena)
{
    const char *error_message = cors_configure(arena);
    if (error_message || (error_message = issuer_check_settings(arena)) ||
        (error_message = loader_start(arena, (struct loader_options){.watch = true})) ||
        (error_message = webhook_start(arena)) || (error_message = issuer_start()))
        return error_message;
    tokens_start();
    approval_start_sweeper();
    confirmation_start_poller();
    return server_start(arena, &(struct server_options){.address = settings.bind,
                                                        .port = (unsigned)settings.port,
                                                        .workers = (unsigned)settings.workers});
}

static void log_startup(struct arena *arena)
{
    struct snapshot *snapshot = registry_acquire_snapshot();
    const char *warning = auth_get_warning(arena);
    if (warning)
        log_event(LOG_WARN, warning, nullptr);
    log_event(LOG_INFO,
              arena_format(arena, "listening on http://%s:%u", settings.bind, server_get_port()),
              "tools", arena_format(arena, "%zu", snapshot->count), nullptr);
    snapshot_release(snapshot);
}

/* Prints any error. Without --allow-anonymous, an anonymous REST caller is an operator, whom the
 * options of a grant would not bind. */
static bool configure_anonymous_caller(const struct invocation *invocation)
{
    int role = find_name_index(role_names, ROLE_COUNT, settings.allow_anonymous);
    struct caller caller = {.name = "anonymous", .role = role < 0 ? ROLE_AGENT : (enum role)role};
    struct invocation no_options = {.command = invocation->command, .arena = invocation->arena};
    for (const struct grant_option *option = grant_options; role < 0 && option->name; option++) {
        if (command_get_option(invocation, option->name) && strcmp(option->name, "signer") != 0) {
            command_fail_usage(
                invocation, "--%s applies to anonymous callers, and needs --allow-anonymous ROLE",
                option->name);
            return false;
        }
    }
    if (!grant_options_assign(&caller, role < 0 ? &no_options : invocation))
        return false;
    auth_set_anonymous_caller(&caller);
    return true;
}

static int run_serve(const struct invocation *invocation)
{
    if (invocation->argument_count)
        return command_fail_usage(invocation, "serve takes only options");
    if (!configure_anonymous_caller(invocation))
        return EXIT_USAGE;
    signals_block();
    log_start_writer();
    const char *error_message = start_server(invocation->arena);
    if (error_message) {
        review_server_close();
        approval_stop_sweeper();
        webhook_stop();
        issuer_stop();
        return command_fail("%s", error_message);
    }
    reconciler_start();
    log_startup(invocation->arena);
    signals_wait_for_stop();

    log_event(LOG_INFO, "stopping, once the calls in flight have ended", nullptr);
    review_server_close();
    tokens_stop();
    issuer_stop();
    approval_stop_sweeper();
    webhook_stop();
    reconciler_stop();
    loader_stop_watching();
    return EXIT_SUCCESS;
}

const struct command command_serve = {
    .name = "serve",
    .usage = "[OPTION...]",
    .summary = "Serve the tools over HTTP",
    .details = "SIGHUP reads every tool file again. SIGTERM and Ctrl-C finish the calls in flight.",
    .options = (const struct command_option[]){GRANT_OPTIONS, {}},
    .repeatable_options = REPEATABLE_GRANT_OPTIONS,
    .run = run_serve,
};

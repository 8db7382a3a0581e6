#include "auth/freeze.h"
#include "auth/issuer.h"
#include "auth/token_cache.h"
#include "auth/token_store.h"
#include "base/os/clock.h"
#include "base/string.h"
#include "cli/command.h"
#include "core/settings.h"
#include "core/trace_context.h"
#include "gateway/gateway.h"
#include "gateway/scope_probe.h"
#include "http/authentication.h"
#include "http/cors.h"
#include "net/http.h"
#include "net/url.h"
#include "solana/rpc/client.h"
#include "store/store.h"
#include "tool/loader/loader.h"
#include "trace/exporter.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHECK_TIMEOUT_MS = 5000, RPC_TIMEOUT_MS = 3000 };
enum check_status { CHECK_OK, CHECK_WARNING, CHECK_FAILED };

/* The current check's call, and whether any check has failed. */
struct diagnostic_context {
    const char *subject;
    struct call call;
    bool failed;
};

/* `fix` is nullptr if the message already states the remedy. */
PRINTF_LIKE(4)
static void print_result(struct diagnostic_context *context, enum check_status check_status,
                         const char *fix, const char *format, ...)
{
    static const char *const marks[] = {"ok  ", "warn", "FAIL"};
    static const char *const coloured[] = {"\033[32mok\033[0m  ", "\033[33mwarn\033[0m",
                                           "\033[31mFAIL\033[0m"};
    struct buffer finding = {.arena = context->call.arena};
    va_list args;
    va_start(args, format);
    string_append_escaped(&finding, span_from_string(arena_vformat(finding.arena, format, args)));
    va_end(args);
    printf("%s  %-9s %s\n", (isatty(STDOUT_FILENO) ? coloured : marks)[check_status],
           context->subject, buffer_to_span(&finding).data);
    if (fix)
        printf("%16sFix: %s\n", "", fix);
    context->failed |= check_status == CHECK_FAILED;
}

static void check_settings(struct diagnostic_context *context, const char *error_message)
{
    struct arena *arena = context->call.arena;
    if (error_message || (error_message = cors_configure(arena)) ||
        (error_message = issuer_check_settings(arena)))
        print_result(context, CHECK_FAILED,
                     "change it in the environment, the env file or the flag that sets it", "%s",
                     error_message);
    else
        print_result(context, CHECK_OK, nullptr, "serve would listen on %s:%ju", settings.bind,
                     (uintmax_t)settings.port);
}

static void check_tools(struct diagnostic_context *context)
{
    const char *error_message = loader_start(context->call.arena, (struct loader_options){});
    if (error_message) {
        print_result(context, CHECK_FAILED, nullptr, "%s", error_message);
        return;
    }
    struct snapshot *snapshot = registry_acquire_snapshot();
    for (size_t i = 0, remaining = snapshot->error_count; i < snapshot->file_count; i++)
        if (snapshot->files[i].error)
            print_result(context, CHECK_FAILED,
                         --remaining ? nullptr
                                     : "correct or remove each file, then run solua check",
                         "%s", snapshot->files[i].error);
    if (!snapshot->error_count)
        print_result(context, CHECK_OK, nullptr, "%zu tools load", snapshot->count);
    snapshot_release(snapshot);
}

static void check_store(struct diagnostic_context *context)
{
    struct store_health health;
    if (!store_check(&health, &context->call, true))
        print_result(context, CHECK_FAILED,
                     settings.store
                         ? "start Redis, or correct the address and password in SOLUA_STORE"
                         : "set SOLUA_STATE to a writable directory with free space; restore a "
                           "corrupt file from a backup",
                     "%s", context->call.error.message);
    else if (health.warning)
        print_result(context, CHECK_WARNING, nullptr, "%s: %s", health.kind, health.warning);
    else
        print_result(context, CHECK_OK, nullptr, "%s: %s", health.kind, health.detail);
}

static void check_access(struct diagnostic_context *context)
{
    tokens_start();
    const char *warning = auth_get_warning(context->call.arena);
    if (warning)
        print_result(context, CHECK_WARNING, nullptr, "%s", warning);
    else
        print_result(context, CHECK_OK, nullptr, "%s",
                     auth_is_credential_required() ? "callers need a credential"
                                                   : "callers on this machine need no credential");
    tokens_stop();
}

static void check_tokens(struct diagnostic_context *context)
{
    struct token_list list;
    if (!token_store_load(&list, &context->call)) {
        print_result(context, CHECK_FAILED, nullptr, "%s", context->call.error.message);
        return;
    }
    for (const struct token *token = list.tokens; token < list.tokens + list.count; token++)
        if (!token->revoked_at && json_get(token->record, "migrated"))
            print_result(context, CHECK_WARNING,
                         "run solua token update NAME with --limit ASSET=AMOUNT/PERIOD, or with "
                         "--unlimited to accept this",
                         "%s was migrated from store format 1, and may spend any amount from %s",
                         token->caller.name,
                         token->caller.is_scoped ? "the wallets in its scope" : "any wallet");
    for (size_t i = 0; !settings.oidc_issuer && i < list.count; i++)
        if (!list.tokens[i].revoked_at && json_get(list.tokens[i].record, "oidc"))
            print_result(context, CHECK_WARNING, "set SOLUA_OIDC_ISSUER, or revoke the grant",
                         "%s is an identity grant, and no one can sign in without an issuer",
                         list.tokens[i].caller.name);
}

static void check_issuer(struct diagnostic_context *context)
{
    struct jwk_set keys = {};
    if (!settings.oidc_issuer)
        return;
    if (!issuer_fetch_keys(&keys, &context->call))
        print_result(context, CHECK_FAILED,
                     "set SOLUA_OIDC_ISSUER to the issuer in the provider's discovery document",
                     "%s", context->call.error.message);
    else if (!keys.count)
        print_result(context, CHECK_FAILED, "change the provider's signing algorithm",
                     "the issuer has no key for RS256 (2048 bits or more), ES256 or EdDSA");
    else
        print_result(context, CHECK_OK, nullptr, "%s publishes usable keys: %zu",
                     settings.oidc_issuer, keys.count);
    jwk_set_free(&keys);
}

/* Sends a request with no spans. */
static void check_traces(struct diagnostic_context *context)
{
    struct trace_config config;
    struct trace_batch batch = {};
    const char *error_message = trace_config_load(&config, context->call.arena);
    if (error_message)
        print_result(context, CHECK_WARNING, nullptr, "tracing is off: %s", error_message);
    else if (config.url && trace_exporter_send(&context->call, &config, &batch))
        print_result(context, CHECK_OK, nullptr, "the collector accepts requests");
    else if (config.url)
        print_result(context, CHECK_WARNING,
                     "check OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS", "%s",
                     context->call.error.message);
    arena_free(&batch.arena);
}

static void check_freezes(struct diagnostic_context *context)
{
    const cJSON *freezes = freeze_load(&context->call);
    if (!freezes)
        print_result(context, CHECK_FAILED, nullptr, "%s", context->call.error.message);
    JSON_FOR_EACH (freeze, freezes) {
        bool is_all = strcmp(freeze->string, FREEZE_ALL) == 0;
        print_result(context, CHECK_WARNING,
                     is_all ? "run solua unfreeze" : "run solua unfreeze NAME",
                     "writes by %s are frozen since %s",
                     is_all ? "every caller below operator" : freeze->string,
                     cJSON_IsString(freeze) ? freeze->valuestring : "an unknown time");
    }
}

static bool has_any_scope(struct call *call)
{
    int status = gateway_probe_scopes(call);
    return status && status != 401 && status != 403;
}

static void print_gateway_error(struct diagnostic_context *context, const struct exchange *exchange)
{
    const char *message = string_format_excerpt(context->call.arena,
                                                span_from_string(context->call.error.message), 300);
    if (exchange->transport_status != EXCHANGE_COMPLETED)
        print_result(context, CHECK_FAILED,
                     "start the gateway, or set API_BASE_URL to where it listens", "%s", message);
    else if (exchange->status == 401)
        print_result(context, CHECK_FAILED, "set API_KEY to a key that the gateway knows",
                     "The key was refused: %s", message);
    else if (exchange->status == 403 && has_any_scope(&context->call))
        print_result(context, CHECK_WARNING, "give the key the scopes of the tools that you use",
                     "The key is accepted, but may not read wallets: %s", message);
    else if (exchange->status == 403)
        print_result(context, CHECK_FAILED, "set TENANT_ID to the tenant that API_KEY belongs to",
                     "%s", message);
    else if (exchange->status == 429)
        print_result(context, CHECK_WARNING,
                     "wait a minute, or raise the key's limit at the gateway",
                     "The key is accepted, but is at its rate limit: %s", message);
    else
        print_result(context, CHECK_FAILED,
                     exchange->status >= 500
                         ? "see the gateway's own log, as it or a service behind it is failing"
                         : "set API_BASE_URL to the gateway's own address, without /api/v1",
                     "%s", message);
}

/* Sends the cheapest authenticated request: the wallets of an address that owns none. */
static bool read_wallets(struct call *call, struct exchange *exchange)
{
    static const struct gateway_route wallets = {.method = "GET", .path = "/wallets"};
    struct span data;
    cJSON *query = json_new_object(call->arena);
    json_add_string(call->arena, query, "publicKey", "11111111111111111111111111111111");
    if (!gateway_prepare(call, exchange, &wallets, query))
        return false;
    http_perform(call, exchange, 1);
    return gateway_read_response(&data, call, exchange) &&
           (span_starts_with(data, "[") ||
            call_fail(call, ERROR_UPSTREAM, "Its reply is not a list of wallets"));
}

static void check_gateway(struct diagnostic_context *context)
{
    struct exchange exchange = {.transport_status = EXCHANGE_CONNECTION_FAILED};
    if (!read_wallets(&context->call, &exchange))
        print_gateway_error(context, &exchange);
    else
        print_result(context, CHECK_OK, nullptr, "it accepts %s, and answered in %jd ms",
                     settings_is_api_key_public() ? "the public development key" : "the key",
                     (intmax_t)(exchange.duration_us / 1000));
}

static bool is_gateway_on_loopback(struct arena *arena)
{
    const char *origin = url_get_origin(arena, settings.api_base_url, nullptr);
    return origin && url_host_is_loopback(span_from_range(strstr(origin, "://") + strlen("://"),
                                                          strrchr(origin, ':')));
}

/* Anyone who can reach such a gateway bypasses every grant, whichever key solua itself sends. */
static void check_public_key(struct diagnostic_context *context)
{
    if (is_gateway_on_loopback(context->call.arena))
        return;
    struct exchange exchange = {.transport_status = EXCHANGE_CONNECTION_FAILED};
    const char *api_key = settings.api_key, *tenant_id = settings.tenant_id;
    settings.tenant_id = nullptr;
    settings.api_key = PUBLIC_API_KEY;
    /* The gateway authenticates a key before it applies the key's tenant, scopes and rate limit. */
    bool is_accepted = read_wallets(&context->call, &exchange) || exchange.status == 429 ||
                       (exchange.status == 403 && has_any_scope(&context->call));
    settings.api_key = api_key;
    settings.tenant_id = tenant_id;
    if (is_accepted)
        print_result(
            context, CHECK_FAILED,
            "set API_GATEWAY_API_KEYS on the gateway to secret keys only, and API_KEY here",
            "it is not on loopback and accepts the public key " PUBLIC_API_KEY
            ", so anyone who can reach it can spend from every wallet");
    else if (exchange.status != 401 && exchange.status != 403)
        print_result(context, CHECK_WARNING, nullptr,
                     "could not verify that it rejects the public key " PUBLIC_API_KEY);
}

static void check_rpc(struct diagnostic_context *context)
{
    struct cluster cluster;
    context->call.deadline_ms = clock_get_monotonic_ms() + RPC_TIMEOUT_MS;
    if (rpc_pin_node(&cluster, &context->call))
        print_result(context, CHECK_OK, nullptr, "%s%s, with genesis hash %s", cluster.name,
                     cluster_is_mainnet(&cluster) ? " (real funds)" : "", cluster.genesis_hash);
    else
        print_result(context, CHECK_FAILED,
                     "set SOLANA_RPC_URL to a node that answers, or to devnet, testnet or mainnet",
                     "%s", context->call.error.message);
}

static int run_doctor(const struct invocation *invocation)
{
    static const struct {
        const char *subject;
        void (*run)(struct diagnostic_context *context);
    } checks[] = {{"tools", check_tools},     {"store", check_store},
                  {"access", check_access},   {"tokens", check_tokens},
                  {"sign-in", check_issuer},  {"freeze", check_freezes},
                  {"gateway", check_gateway}, {"gateway", check_public_key},
                  {"rpc", check_rpc},         {"traces", check_traces}};
    if (invocation->argument_count)
        return command_fail_usage(invocation, "doctor takes only options");
    struct diagnostic_context context = {.subject = "settings", .call.arena = invocation->arena};
    check_settings(&context, invocation->settings_error);
    if (context.failed)
        return EXIT_FAILURE;
    for (size_t i = 0; i < COUNT(checks); i++) {
        context.subject = checks[i].subject;
        context.call = (struct call){.arena = invocation->arena,
                                     .trace_id = trace_resolve_id(invocation->arena, nullptr),
                                     .deadline_ms = clock_get_monotonic_ms() + CHECK_TIMEOUT_MS};
        checks[i].run(&context);
    }
    return context.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_doctor = {
    .name = "doctor",
    .usage = "[OPTION...]",
    .summary = "Check the settings, tools, store, gateway and RPC",
    .details = "Run it as the server's user, with the server's settings. It changes nothing.\n"
               "The status is 1 if a check fails; a warning leaves it 0.",
    .run = run_doctor,
    .tolerates_bad_settings = true,
};

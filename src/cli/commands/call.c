#include "base/os/file.h"
#include "base/string.h"
#include "base/suggestion.h"
#include "cli/exchange_trace.h"
#include "cli/grant_options.h"
#include "core/settings.h"
#include "core/trace_context.h"
#include "journal/recorder.h"
#include "tool/call_log.h"
#include "tool/invoke.h"
#include "tool/loader/loader.h"
#include "json/write.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool fail_repeated(struct call *call, const char *name)
{
    return call_fail(call, ERROR_INVALID, "%s is given twice", name);
}

static bool add_argument(struct call *call, cJSON *args, const char *name, cJSON *value)
{
    if (json_get(args, name))
        return fail_repeated(call, name);
    return json_add(args, name, value);
}

static bool add_json(struct call *call, cJSON *args, struct span text)
{
    struct json_error error;
    const cJSON *object = json_parse(call->arena, text, (unsigned)settings.max_depth, &error);
    if (!object)
        return call_fail(call, ERROR_INVALID, "The arguments' JSON is invalid: %s", error.message);
    if (!cJSON_IsObject(object))
        return call_fail(call, ERROR_INVALID, "Expected object, received %s",
                         json_get_type_name(object));
    /* The object's keys are already unique, so compare them only with earlier arguments. */
    JSON_FOR_EACH (existing, args)
        if (json_get(object, existing->string))
            return fail_repeated(call, existing->string);
    JSON_FOR_EACH (member, object)
        json_add(args, member->string, json_copy(call->arena, member));
    return true;
}

/* A value is passed as a string, which the tool's schema coerces to the expected type. */
static bool parse_argument(struct call *call, cJSON *args, const char *argument)
{
    struct span name, text = string_trim(span_from_string(argument));
    if (span_equals_string(text, "-")) {
        if (!file_read_descriptor(&text, call->arena, STDIN_FILENO, settings.max_request_bytes))
            return call_fail(call, ERROR_INVALID, "Cannot read the arguments: %s", strerror(errno));
        return add_json(call, args, text);
    }
    if (span_starts_with(text, "{") || span_starts_with(text, "["))
        return add_json(call, args, text);
    text = span_from_string(argument);
    bool is_text = utf8_is_valid(text);
    string_split(&name, &text, '=');
    if (!text.data || !is_text)
        return call_fail(call, ERROR_INVALID, "Expected name=value or JSON, not %s", argument);
    return add_argument(call, args, arena_copy(call->arena, name),
                        json_new_string_span(call->arena, text));
}

static void print_json(FILE *stream, struct arena *arena, struct span json)
{
    struct buffer out = {.arena = arena};
    const cJSON *tree = json_parse_lenient(arena, json, nullptr);
    if (tree)
        json_write_pretty(&out, tree);
    fprintf(stream, "%s\n", tree ? buffer_to_span(&out).data : arena_copy(arena, json));
}

static int print_failure(struct call *call, const char *name)
{
    const struct call_error *failure = &call->error;
    struct snapshot *snapshot = registry_acquire_snapshot();
    struct suggestion suggestion = {.query = name};
    command_fail("%s (%s)", failure->message, error_kind_names[failure->kind]);
    if (failure->data.data)
        print_json(stderr, call->arena, failure->data);
    for (size_t i = 0; failure->kind == ERROR_UNKNOWN_TOOL && i < snapshot->count; i++)
        suggestion_add_candidate(&suggestion, snapshot->tools[i]->name);
    for (size_t i = 0; failure->kind == ERROR_UNKNOWN_TOOL && i < snapshot->file_count; i++)
        if (snapshot->files[i].error)
            command_fail("%s", snapshot->files[i].error);
    if (suggestion.best_match && suggestion.distance)
        command_fail("Did you mean %s?", suggestion.best_match);
    snapshot_release(snapshot);
    return EXIT_FAILURE;
}

/* This process exits after the call, so it cannot serve the review page. */
static void print_review_url_hint(struct span result)
{
    if (json_find_member(result, "reviewUrl").data &&
        span_equals_string(json_find_member(result, "status"), "\"pending\""))
        fputs("To sign it, run `solua approve PROPOSAL_ID --keypair FILE`, or open reviewUrl while "
              "`solua serve` runs with these settings.\n",
              stderr);
}

static int call_tool(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct caller caller = {.name = "cli", .role = ROLE_OPERATOR};
    struct call call = {
        .arena = arena, .caller = &caller, .trace_id = trace_resolve_id(arena, nullptr)};
    if (!invocation->argument_count)
        return command_fail_usage(invocation, "Name the tool to call; `solua list` shows them");
    if (!command_parse_role(&caller.role, invocation) || !grant_options_assign(&caller, invocation))
        return EXIT_USAGE;
    cJSON *args = json_new_object(arena);
    for (size_t i = 1; i < invocation->argument_count; i++)
        if (!parse_argument(&call, args, invocation->arguments[i]))
            return command_fail_usage(invocation, "%s", call.error.message);
    call_log_disable();
    const char *error_message = loader_start(arena, (struct loader_options){});
    if (error_message)
        return command_fail("%s", error_message);

    struct tool_result result;
    call.hooks.on_exchange_complete =
        command_get_option(invocation, "trace") ? trace_print_exchange : nullptr;
    int status = EXIT_SUCCESS;
    if (tool_invoke(&result, &call, invocation->arguments[0], args, DEFAULT_TIMEOUT_S)) {
        print_json(stdout, arena, result.json);
        print_review_url_hint(result.json);
    } else {
        status = print_failure(&call, invocation->arguments[0]);
    }
    recorder_mark_delivery(&call, fflush(stdout) == 0);
    return status;
}

const struct command command_call = {
    .name = "call",
    .usage = "TOOL [NAME=VALUE | JSON | -]... [OPTION...]",
    .summary = "Call one tool, with no server",
    .details = "Arguments are name=value pairs, a JSON object, or - for one on standard input.\n"
               "The result is printed as JSON; a failure goes to standard error, with status 1.",
    .options =
        (const struct command_option[]){
            {"role", "ROLE", "Call as reader, agent or operator (the default)"},
            {"trace", nullptr, "Show each upstream exchange on standard error, secrets hidden"},
            GRANT_OPTIONS,
            {},
        },
    .repeatable_options = REPEATABLE_GRANT_OPTIONS,
    .run = call_tool,
};
